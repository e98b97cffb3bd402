"""The one loop for column and row generation."""

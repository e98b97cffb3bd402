"""The pricing subproblems: searches for the terms worth adding, one method to a file."""

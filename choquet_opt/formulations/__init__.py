"""Built-in formulations: functions (X, y, **parameters) -> Model, written with public names only."""

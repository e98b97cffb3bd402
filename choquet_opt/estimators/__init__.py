"""scikit-learn estimators: scaling, then a formulation, then `Model.solve`."""

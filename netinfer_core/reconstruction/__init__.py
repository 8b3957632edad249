"""Who drives whom: models, simulation, estimators and their scores."""

"""Training examples, folds, and the recipe of the shipped models."""

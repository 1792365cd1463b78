"""The encoder wrapper and the training loop that all transformer models share."""

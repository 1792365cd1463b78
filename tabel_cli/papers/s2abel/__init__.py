"""S2abEL (Lou et al. 2023): the paper's four transformer models."""

"""RoCEL (Wang et al. 2024): a transformer for the row, a set encoder for the column."""

"""Shards, fingerprints, locks and executors."""

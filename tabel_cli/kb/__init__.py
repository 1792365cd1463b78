"""Entities, their readers and the memory-mapped index."""

"""Runs the core over a workspace: shards on disk, what is current, executors, and the decisions' home."""

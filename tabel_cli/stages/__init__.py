"""One module per stage: a shard's frames in, a frame out."""

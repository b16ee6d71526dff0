"""The folder that a run writes: `reader` opens a finished one, `writer` writes shards."""

"""Helpers that several tests share."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
# The source folders. Each may import only those before it.
LAYERS = (
    "schemas engine corpus subtitles review transforms beam_pipeline evaluation training wmt16 cli"
).split()

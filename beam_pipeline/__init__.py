"""The pipeline behind `pronoun-repair run`."""

"""Another public name of the `pronoun-repair` command's entry point."""

from ..cli.main import main

__all__ = ["main"]

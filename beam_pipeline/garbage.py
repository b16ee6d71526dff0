"""Python's garbage collector, set for a process that holds models."""

import gc


def collect_less() -> None:
    """Libraries and models are millions of lasting objects, which it would search for seconds."""
    gc.set_threshold(50_000)

"""How long a stream waits. Free of Beam, so that `--help` can show the defaults."""

import math
from dataclasses import dataclass

from ..schemas.errors import InputError


@dataclass(frozen=True)
class Timing:
    """The arguments of RepairPronouns that only a stream uses. Times are seconds of event time."""

    max_delay: float = 60
    idle_timeout: float = 3600
    first_seq: int = 0

    def __post_init__(self) -> None:
        for name in "max_delay", "idle_timeout":
            if not 0 <= (seconds := getattr(self, name)) < math.inf:
                raise InputError(f"{name} is {seconds}. Give a number of seconds, 0 or more.")

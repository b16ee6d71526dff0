"""What every step of one run's pipeline knows."""

from dataclasses import dataclass

import pyarrow as pa

from ..schemas.run_folder import Recipe
from ..schemas.settings import Settings
from .folder import RunFolder


@dataclass(frozen=True)
class Job:
    folder: RunFolder
    settings: Settings
    recipe: Recipe
    # The inputs' common schema.
    schema: pa.Schema

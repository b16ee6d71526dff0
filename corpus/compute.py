"""`pyarrow.compute`, whose functions are made on import and so unknown to type checkers."""

from typing import Any

import pyarrow.compute

pc: Any = pyarrow.compute

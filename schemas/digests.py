"""Short names for values, for fingerprints and cache keys."""

import hashlib
import json
from typing import Any


def digest(*values: Any) -> str:
    """32 hex digits for anything that JSON can hold. Stored files depend on its exact value."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]

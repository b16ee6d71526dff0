"""Marks for tests of what not every installation has."""

from importlib.util import find_spec

import pytest

needs_kenlm = pytest.mark.skipif(not find_spec("kenlm"), reason="kenlm is not installed")

"""These need Google's clients, so tests/deploy runs them in the environment `.tools/gcp`."""

import pytest

from support.outside import stand_in


@pytest.fixture(scope="module", autouse=True)
def on_this_machine():
    with stand_in() as outside, pytest.MonkeyPatch.context() as patch:
        for name, value in outside.environment.items():
            patch.setenv(name, value)
        yield patch

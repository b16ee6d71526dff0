"""These need Google's clients, so tests/deploy runs them in the environment `.tools/gcp`."""

import pytest

from support.outside import stand_in


@pytest.fixture(scope="module", autouse=True)
def on_this_machine():
    from apache_beam.internal.gcp import auth
    from google.auth.credentials import AnonymousCredentials

    with stand_in() as outside, pytest.MonkeyPatch.context() as patch:
        for name, value in outside.environment.items():
            patch.setenv(name, value)
        credentials = auth._ApitoolsCredentialsAdapter(AnonymousCredentials())
        patch.setattr(auth, "get_service_credentials", lambda _: credentials)
        yield patch

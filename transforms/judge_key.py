"""The judge's key from Google's Secret Manager, for workers whose environment can't be set."""

import os
import re

from ..schemas.errors import InputError, JudgeError
from ..schemas.messages import cause
from ..schemas.settings import Settings

_VERSION = re.compile(r"projects/[\w.:-]+/secrets/[\w-]+/versions/[\w-]+", re.ASCII)


def check_key_secret(name: str | None, settings: Settings) -> None:
    """The message doesn't repeat the name, which may be the key itself."""
    if name is None:
        return
    if not settings.judge_url:
        raise InputError("judge_key_secret is for a judge's server. Give --judge-url too.")
    if not _VERSION.fullmatch(name):
        raise InputError(
            "judge_key_secret is not a secret's name. Give projects/PROJECT/secrets/NAME/versions/"
            "latest, and never the key itself."
        )


def load_key(name: str) -> None:
    """Puts the secret in this process's environment, where the judge looks for its key."""
    from apache_beam.utils.secret import GcpSecret

    from ..engine.judges.chat.server import KEY_VARIABLE

    try:
        os.environ[KEY_VARIABLE] = GcpSecret(name).get_str()
    except UnicodeError:
        raise JudgeError(f"The secret {name} is not text. Store the key in it.") from None
    except (RuntimeError, ImportError, ValueError) as error:
        raise JudgeError(
            f"A worker can't read the judge's key from {name}: {cause(error)}. It needs this "
            "package's extra gcp, and its account the role roles/secretmanager.secretAccessor."
        ) from error

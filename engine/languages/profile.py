"""What the repair needs to know about a source language."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...schemas.errors import InputError
from ...schemas.pack import SourcePronouns

_NEVER = "(?!)"


@dataclass(frozen=True, kw_only=True)
class Language:
    """The strings after `tags` are regular expressions."""

    code: str
    name: str
    # How the names of files and columns spell the language.
    tags: tuple[str, ...]
    # Any letter of its script.
    letter: str
    pronouns: SourcePronouns = field(default_factory=SourcePronouns)

    # In subtitles: a caption for a sound, what shows that a bracket holds no speaker's name, and
    # the end of a label such as "Ken's voice".
    sound: str = _NEVER
    not_a_name: str = _NEVER
    voice_suffix: str = _NEVER
    # A word before a colon that is no speaker, such as "Note", and the rest of a sentence that a
    # bracket has interrupted.
    heading: str = _NEVER
    goes_on: str = _NEVER
    # A pronunciation written after a word, in subtitles and in prose, and an ASS style for one.
    reading: str = _NEVER
    prose_reading: str = _NEVER
    reading_style: str = _NEVER
    # Gives subtitle text, whose rows are parted by newlines, the punctuation of prose.
    as_prose: Callable[[str], str] = lambda text: " ".join(text.split())
    # Whether a row only tells how to pronounce a text, as in subtitles for learners.
    pronounces: Callable[[str, str], bool] = lambda row, text: False
    # The end of a question that has no question mark.
    question: str = _NEVER
    # In a subtitle file's name: more ways to spell the language, what follows an episode's number,
    # and a season with its number.
    file_tag: str = _NEVER
    episode: str = _NEVER
    season: str = _NEVER

    # For matching a cast: a title after a name, what follows a name that is a subject, and two
    # letters that belong to one word.
    honorific: str = _NEVER
    subject_marker: str = _NEVER
    one_word: str = _NEVER
    # A person named as the topic of a sentence, and a sign of anyone besides the one who is named.
    topic: str = _NEVER
    other_people: str = _NEVER


def read_pronouns(path: Path) -> SourcePronouns:
    try:
        return SourcePronouns(**tomllib.loads(path.read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        example = Path(__file__).with_name("ja.toml")
        raise InputError(
            f"{path} is not a file of source pronouns ({error}). Follow {example}."
        ) from error

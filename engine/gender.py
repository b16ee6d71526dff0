"""English nouns and titles that state a gender, as a profession does not."""

import re
from functools import lru_cache

from ..schemas.persons import Person

_WORDS: dict[Person, str] = {
    "she": "woman women girl lady female feminine mrs ms miss madam daughter granddaughter wife "
    "widow bride mother mom mum grandmother grandma sister aunt niece girlfriend queen princess "
    "empress duchess countess baroness dowager concubine mistress actress waitress hostess heroine "
    "goddess priestess nun abbess maid maiden housewife businesswoman chairwoman spokeswoman "
    "noblewoman schoolgirl pregnant",
    "he": "man men boy gentleman male masculine mr sir lord son grandson husband widower groom "
    "father dad grandfather grandpa brother uncle nephew boyfriend king prince emperor duke baron "
    "monk businessman nobleman schoolboy guy",
}
_GENDER_OF: dict[str, Person] = {
    word: person for person, words in _WORDS.items() for word in words.split()
}


@lru_cache(maxsize=4096)
def stated_genders(text: str) -> tuple[Person, ...]:
    """ "he" or "she" for each such word in `text`, in order."""
    words = re.findall(r"[a-z]+", text.lower())
    found = (_GENDER_OF.get(word) or _GENDER_OF.get(word.removesuffix("s")) for word in words)
    return tuple(filter(None, found))

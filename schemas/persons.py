"""The seven persons and their English forms."""

from typing import Literal, get_args

Person = Literal["I", "you", "he", "she", "it", "we", "they"]
PERSONS: tuple[Person, ...] = get_args(Person)

Role = Literal["subject", "object", "determiner", "possessive", "reflexive"]
ROLES: tuple[Role, ...] = get_args(Role)

# One form for each of ROLES, in that order.
FORMS: dict[Person, tuple[str, str, str, str, str]] = {
    "I": ("I", "me", "my", "mine", "myself"),
    "you": ("you", "you", "your", "yours", "yourself"),
    "he": ("he", "him", "his", "his", "himself"),
    "she": ("she", "her", "her", "hers", "herself"),
    "it": ("it", "it", "its", "its", "itself"),
    "we": ("we", "us", "our", "ours", "ourselves"),
    "they": ("they", "them", "their", "theirs", "themselves"),
}

# Keys are lower case.
PERSON_OF: dict[str, Person] = {
    **{form.lower(): person for person, forms in FORMS.items() for form in forms},
    "yourselves": "you",
    "themself": "they",
}

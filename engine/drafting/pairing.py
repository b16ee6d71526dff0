"""Finds a text's people, each with their names in English and in the source.

An English word is paired with the stretch of source that sounds like it, or that keeps coming in
the same lines. The pair is a person if either side shows so.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from scipy.cluster.hierarchy import DisjointSet

from ...schemas.cast import Member
from ..editing.names import compact
from ..languages import JAPANESE, SOURCE_LETTER, Language
from .english import Usage, adjacent_words, capitalised_words
from .lines import LabelledLine
from .sounds import likeness, sound
from .source import Stretch, stretches

# Only the commonest words are paired, each by its first lines.
_MOST_WORDS, _SAMPLED_LINES = 3000, 20
_FINALISTS = 6
_SAME_SOUND, _LIKE_SOUND = 0.85, 0.55
# Dice's coefficient of two names' lines, above which they need not sound alike.
_SAME_LINES = 0.6

_Link = tuple[str, str]


def find_people(lines: Sequence[LabelledLine], language: Language) -> list[Member]:
    """Their pronouns are left blank."""
    finder = _Finder(lines, language)
    groups = DisjointSet(finder.labels)
    for links in finder.in_text(), finder.in_labels():
        for one, other in links:
            _join(groups, one, other)
    for one, other in finder.by_sound_alone(groups):
        _join(groups, one, other)
    _join_full_names(groups, finder)
    return [
        Member(
            tuple(name for name in names if not SOURCE_LETTER.search(name)),
            tuple(name for name in names if SOURCE_LETTER.search(name)),
            None,
        )
        for names in sorted(map(sorted, groups.subsets()))
    ]


class _Finder:
    def __init__(self, lines: Sequence[LabelledLine], language: Language) -> None:
        self.lines, self._language = lines, language
        self.labels = Counter(name for line in lines for name in line.speakers)
        self._words = capitalised_words([line.translation for line in lines])
        self._stretches = lru_cache(4096)(lambda text: stretches(text, language))
        self._frequency = cache("\n".join(line.source for line in lines).count)

    def in_text(self) -> Iterator[_Link]:
        """A name that has no counterpart is linked to itself."""
        for word in sorted(self._words, key=lambda w: -len(self._words[w].lines))[:_MOST_WORDS]:
            usage = self._words[word]
            if 2 * usage.as_place_or_thing <= len(usage.lines) or usage.titled:
                yield from ((word, name) for name in self._counterparts(word, usage))
                yield from [(word, word)] * bool(usage.titled)
        if self._language is JAPANESE:
            # The translation may have dropped a name, or have no capitals.
            found = (s for line in self.lines for s in self._stretches(line.source).values())
            named = Counter(s for s in found if s.kind == "person")
            yield from ((s.text, s.text) for s, count in named.items() if s.titled or count > 2)

    def in_labels(self) -> Iterator[_Link]:
        """Two labels that mostly come together are one speaker's."""
        pairs = Counter(line.speakers[:2] for line in self.lines if len(line.speakers) > 1)
        for (one, other), count in pairs.items():
            if 2 * count > min(self.labels[one], self.labels[other]):
                yield one, other

    def by_sound_alone(self, groups: DisjointSet) -> list[_Link]:
        """For a name that no line has in both languages, as when it is only a speaker's label."""
        theirs: dict[str, list[str]] = defaultdict(list)
        for name in groups:
            if all(map(SOURCE_LETTER.search, groups.subset(name))):
                own = self._stretches(name).get(name)
                theirs[own.sound if own else sound(name)].append(name)
        ours = [word for word, usage in self._words.items() if not usage.as_place_or_thing]
        return [
            (word, names[0])
            for word in (*ours, *self.labels)
            if len(names := theirs.get(sound(word), [])) == 1
            and not (word in groups and any(map(SOURCE_LETTER.search, groups.subset(word))))
        ]

    def _counterparts(self, word: str, usage: Usage) -> list[str]:
        sample = usage.lines[:_SAMPLED_LINES]
        found = [s for n in sample for s in self._stretches(self.lines[n].source).values()]
        together = Counter(stretch.text for stretch in found)
        best = {s.text: s for s in sorted(found, key=lambda s: (s.kind == "person", s.titled))}
        alike = {text: likeness(sound(word), stretch.sound) for text, stretch in best.items()}

        def overlap(text: str) -> float:
            shared = together[text] / len(sample) * len(usage.lines)
            return 2 * shared / (len(usage.lines) + self._frequency(text))

        finalists = sorted(best, key=lambda text: -alike[text] - together[text] / len(sample))
        finalists = finalists[:_FINALISTS]
        if not finalists:
            return []
        text = max(finalists, key=lambda t: (2 * alike[t] ** 2 + overlap(t), len(t)))
        is_known = usage.titled or word in self.labels
        is_proper = is_known or usage.within_sentence
        if self._is_person(best[text]) or is_known:
            is_pair = alike[text] >= _SAME_SOUND or (
                (is_proper or together[text] > 2)
                and overlap(text) >= _SAME_LINES
                and (alike[text] >= _LIKE_SOUND or together[text] > 1)
            )
        else:
            is_pair = (
                best[text].kind is None
                and not usage.as_place_or_thing
                and (is_proper or len(word) > 3)
                and together[text] > 1
                and alike[text] >= _SAME_SOUND
            )
        # 亜紀 is also written アキ.
        spellings = (t for t in finalists if alike[t] == 1 and self._is_person(best[t]))
        return [text, *spellings] if is_pair else []

    def _is_person(self, stretch: Stretch) -> bool:
        return stretch.titled or stretch.kind == "person" or stretch.text in self.labels


def _join(groups: DisjointSet, one: str, other: str) -> None:
    groups.add(one)
    groups.add(other)
    groups.merge(one, other)


def _join_full_names(groups: DisjointSet, finder: _Finder) -> None:
    """Adds "Aki Mori" and 森亜紀, and gives them "Aki" and "Mori" unless others share those."""
    parts_of = {name: name.replace("・", " ").split() for name in finder.labels}
    for line in finder.lines:
        for one, other in adjacent_words(line.translation):
            if one in groups and other in groups and not groups.connected(one, other):
                parts_of[full := f"{one} {other}"] = [one, other]
                groups.add(full)
                for name in _together(groups.subset(one), groups.subset(other), line.source):
                    _join(groups, full, name)
    by_spelling = {compact(name): name for name in groups}
    owners: dict[str, set[str]] = defaultdict(set)
    for name in list(groups):
        _join(groups, name, by_spelling[compact(name)])
    for full, parts in parts_of.items():
        for part in parts if len(parts) > 1 else ():
            if part in groups:
                owners[groups[part]].add(groups[full])
    speaking = {groups[label] for label in finder.labels}
    taken = set()
    for part, (full, *others) in sorted(owners.items()):
        # 森 and 亜紀 are two people if each has a label.
        if not others and not (part in speaking and full in taken):
            groups.merge(part, full)
            taken.update([full] * (part in speaking))


def _together(firsts: Iterable[str], seconds: set[str], source: str) -> Iterator[str]:
    """The two names as the source joins them, in either order."""
    for first in firsts:
        for second in seconds:
            for gap in "", " ", "・":
                joined = f"{first}{gap}{second}", f"{second}{gap}{first}"
                yield from (name for name in joined if name in source)

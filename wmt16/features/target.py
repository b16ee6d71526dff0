"""Features of the placeholder's verb, which the unparsed target can only approximate."""

from collections.abc import Sequence

from ..cases import Case
from .hashing import Cues
from .source import clause_kind, main_verb

_WINDOWS = (1, 3, 5)
_VERB_KINDS = {
    verb: kind
    for kind, verbs in {
        "copula": "be sein",
        "auxiliary": "have do will haben werden",
        "modal": "can could may might must should would können müssen mussen sollen dürfen",
        "existence": "geben gehen",
    }.items()
    for verb in verbs.split()
}
_SUBJECT_FORMS = frozenset("i we you he she it they that this ich du wir er sie es man der".split())


def target_cues(case: Case) -> Cues:
    line, at = case.line, case.gap.target
    size = len(line.lemmas)

    def lemma(offset: int) -> str:
        return line.lemmas[at + offset] if 0 <= at + offset < size else ""

    def tag(offset: int) -> str:
        return line.tags[at + offset] if 0 <= at + offset < size else ""

    verbs = [offset for offset in range(-5, 6) if tag(offset) == "VERB"]
    parents = line.aligned[line.source[case.gap.source].head]
    offset = min((parent - at for parent in parents), key=abs, default=None)
    clause = _clause(line.tags, at)
    kinds = sorted(
        {_VERB_KINDS.get(line.lemmas[n], "full") for n in clause if line.tags[n] == "VERB"}
    )
    rivals = {line.lemmas[n] for n in clause if line.tags[n] == "PRON"} & _SUBJECT_FORMS
    pronoun = case.gap.source
    sharing = [
        line.source[s] for s, found in enumerate(line.aligned) if at in found and s != pronoun
    ]
    source_kind = f"{clause_kind(line.source, pronoun)} {line.source[pronoun].dep}"
    common = [
        f"verb kinds {kinds}",
        *(f"verb kind {kind} for {source_kind}" for kind in kinds),
        *(f"rival {rival}" for rival in rivals or [""]),
        f"sharing {sorted({word.pos for word in sharing})}",
        f"in step {at - 1 in _beside(case, -1)} {at + 1 in _beside(case, 1)}",
        f"projected tags {sorted({line.tags[parent] for parent in parents})}",
        f"projected offset {offset and max(-2, min(offset, 3))}",
        f"tag before {tag(-1)}",
        f"tag after {tag(1)}",
        f"verb beside {-1 in verbs} {1 in verbs}",
        f"pronoun beside {tag(-1) == 'PRON'} {'PRON' in (tag(1), tag(2))}",
    ]
    lexical = [
        *(f"verb within {w} {lemma(verb)}" for w in _WINDOWS for verb in verbs if abs(verb) <= w),
        *(f"projected {line.lemmas[parent]}" for parent in parents),
        *(
            f"projected main {line.lemmas[verb]}"
            for verb in line.aligned[main_verb(line.source, case.gap.source)]
        ),
        *(f"sharing {word.lemma}" for word in sharing),
        *(f"in clause {line.lemmas[n]}" for n in clause if line.tags[n] in ("PRON", "PRT")),
        f"lemma before {lemma(-1)}",
        f"lemma after {lemma(1)}",
        f"lemmas after {lemma(1)} {lemma(2)}",
        f"lemma and tag after {lemma(1)} {tag(2)}",
        f"target tags after {tag(1)} {tag(2)} {tag(3)}",
        f"target tags around {tag(-1)} {tag(1)}",
    ]
    return Cues(common, lexical)


def _clause(tags: Sequence[str], at: int) -> range:
    """The tokens around the placeholder, up to a punctuation mark or a conjunction."""
    start, end = at, at + 1
    while start > max(0, at - 3) and tags[start - 1] not in (".", "CONJ"):
        start -= 1
    while end < min(len(tags), at + 12) and tags[end] not in (".", "CONJ"):
        end += 1
    return range(start, end)


def _beside(case: Case, offset: int) -> Sequence[int]:
    """Where the source pronoun's neighbour went. A line's edge goes to the target's edge."""
    at, aligned = case.gap.source + offset, case.line.aligned
    return aligned[at] if 0 <= at < len(aligned) else (-1, len(case.line.lemmas))

"""Features of the source pronoun and its clause."""

from ..cases import Case
from ..syntax import Sentence, Word
from .hashing import Cues

_PREDICATES = ("attr", "acomp", "oprd", "pd")
_OBJECTS = ("dobj", "oa")
_CLAUSES = ("ccomp", "xcomp", "advcl", "oc", "re")
_AUXILIARIES = ("aux", "auxpass")
_OPENERS = frozenset(".!?:\"„“”'(-–—") | {"--", "..."}


def source_cues(case: Case) -> Cues:
    words, at = case.line.source, case.gap.source
    pronoun = words[at]
    parent, verb = words[pronoun.head], words[main_verb(words, at)]
    heads = {pronoun.head, main_verb(words, at)}
    siblings = [w for n, w in enumerate(words) if w.head in heads and n != at and n not in heads]
    predicate = next((w for w in siblings if w.dep in _PREDICATES), None)
    thing = next((w for w in siblings if w.dep in _OBJECTS), None)
    auxiliary = next((w.form.lower() for w in siblings if w.dep in _AUXILIARIES), "")
    clause = next((w.dep for w in siblings if w.dep in _CLAUSES), "")
    number, spelling, role = verb_number(words, at), _spelling(words, at), _role(pronoun, siblings)
    kind = f"{spelling} {number}"
    lemma = parent.lemma.lower()

    def form(offset: int) -> str:
        return words[at + offset].form.lower() if 0 <= at + offset < len(words) else ""

    def tag(offset: int) -> str:
        return words[at + offset].tag if 0 <= at + offset < len(words) else ""

    complement = predicate and f"{predicate.pos} {predicate.number}"
    common = [
        "pronoun",
        f"function {pronoun.dep}",
        f"role {role}",
        f"dummy {pronoun.dummy}",
        f"clause kind {clause_kind(words, at)}",
        f"number {number}",
        f"spelling {spelling}",
        f"kind {kind}",
        f"kind address {kind} {_address(case)}",
        f"kind question {kind} {words[-1].form == '?'} {pronoun.head < at}",
        f"parent tag {parent.tag} {parent.dep == 'ROOT'}",
        f"complement {complement} {bool(thing)}",
        f"clause {clause} {complement}",
        f"verb class {_verb_class(verb)} {bool(thing)}",
    ]
    lexical = [
        f"parent {lemma}",
        f"parent form {parent.form.lower()}",
        f"parent function {lemma} {pronoun.dep}",
        f"parent complement {lemma} {complement} {clause}",
        f"verb {verb.lemma.lower()}",
        f"verb kind {verb.lemma.lower()} {kind}",
        f"auxiliary {auxiliary}",
        f"predicate {predicate and predicate.lemma.lower()}",
        f"object {thing and thing.lemma.lower()}",
        *(f"word {offset} {form(offset)}" for offset in (-2, -1, 1, 2)),
        f"words after {form(1)} {form(2)}",
        f"words around {form(-1)} {form(1)}",
        f"tags after {tag(1)} {tag(2)}",
        f"tags around {tag(-1)} {tag(1)}",
        *(f"sibling {w.dep} {w.tag}" for w in siblings),
    ]
    return Cues(common, lexical)


def clause_kind(words: Sentence, pronoun: int) -> str:
    """What is said of the pronoun. "It is a dog" takes "es", whatever its antecedent's gender."""
    if words[pronoun].dummy:
        return "dummy"
    head = words[pronoun].head
    if words[head].lemma.lower() not in ("be", "sein"):
        return "verb"
    nominal = any(w.head == head and w.dep in _PREDICATES and w.pos != "ADJ" for w in words)
    return "nominal" if nominal else "copula"


def main_verb(words: Sentence, pronoun: int) -> int:
    """In German the subject hangs on the auxiliary, and the main verb below that."""
    at = words[pronoun].head
    for _ in range(2):
        if words[at].tag in ("VAFIN", "VMFIN", "VAINF", "VAPP"):
            below = (n for n, w in enumerate(words) if w.head == at and w.dep == "oc")
            at = next((n for n in below if not words[n].tag.endswith("FIN")), at)
    return at


def verb_number(words: Sentence, pronoun: int) -> str:
    """Tells "sie ist" from "sie sind". A German verb's ending is surer than the tagger."""
    verb = words[words[pronoun].head]
    if verb.tag.endswith("FIN") or verb.tag.endswith("INF"):
        form = verb.form.lower()
        plural = form.endswith(("en", "ern", "eln", "sind", "tun")) and not form.endswith("schien")
        return "Plur" if plural else "Sing"
    return verb.number or words[pronoun].number


def _spelling(words: Sentence, at: int) -> str:
    """Within a sentence, only the polite "Sie" has a capital."""
    if words[at].form.islower():
        return "lower"
    return "initial" if at == 0 or words[at - 1].form in _OPENERS else "capital"


def _address(case: Case) -> str:
    """Whether the nearest "sie" whose spelling tells is the polite one."""
    for distance, line in enumerate([case.line, *case.before]):
        for at, word in enumerate(line.source):
            if word.form.lower() in ("sie", "ihnen", "ihr", "ihre", "ihren", "ihrem", "ihrer"):
                spelling = _spelling(line.source, at)
                if spelling != "initial":
                    return f"{spelling} {min(distance, 2)}"
    return ""


def _role(pronoun: Word, siblings: list[Word]) -> str:
    """A stand-in for the semantic function, from the shape of the clause."""
    if pronoun.dep == "nsubjpass":
        return "patient"
    if any(word.dep in _PREDICATES for word in siblings):
        return "theme"
    return "agent" if any(word.dep in _OBJECTS for word in siblings) else "actor"


def _verb_class(verb: Word) -> str:
    lemma = verb.lemma.lower()
    return lemma if lemma in ("be", "have", "sein", "haben", "geben", "werden") else ""

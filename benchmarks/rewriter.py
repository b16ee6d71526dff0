"""Measures the rewriter on natural English.

    python benchmarks/rewriter.py DATA [--spacy-model NAME] [--cases FILE] [--show]

DATA is searched for Universal Dependencies treebanks (en_*.conllu). Their gold parses say which
verbs must change, and nothing here uses the rewriter's own parse or inflection to judge it.
"""

import argparse
import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from pronoun_repair.engine.rewriter import Declined, Reading, Rewriter
from pronoun_repair.schemas.persons import FORMS, PERSON_OF, PERSONS, Person
from pronoun_repair.schemas.records import Splice, spliced

SUBJECTS = ("nsubj", "nsubj:pass", "nsubj:outer", "expl")
# The second halves of "isn't", "wanna" and "dunno", which may be respelt with the first.
TAILS = ("n't", "nt", "n", "na", "no")
# Forms for I, for he, she and it, and for the rest.
PARADIGMS = {
    ("be", "Pres"): ("am 'm m", "is 's s", "are 're re r"),
    ("be", "Past"): ("was", "was", "were"),
    ("have", "Pres"): ("have 've ve", "has 's s", "have 've ve"),
    ("do", "Pres"): ("do", "does", "do"),
}


@dataclass(frozen=True)
class Token:
    number: str
    form: str
    lemma: str
    xpos: str
    feats: dict[str, str]
    head: str
    relation: str
    enhanced: list[tuple[str, str]]
    start: int


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: list[Token]


def read_treebank(path: Path) -> Iterator[Sentence]:
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        text = re.findall(r"^# text = (.*)", block, re.MULTILINE)[0]
        tokens, at = [], 0
        for row in (line.split("\t") for line in block.splitlines() if re.match(r"\d+\t", line)):
            at = text.index(row[1], at)
            feats = dict(feat.split("=") for feat in row[5].split("|") if "=" in feat)
            enhanced = [(dep.split(":")[0], dep.partition(":")[2]) for dep in row[8].split("|")]
            tokens.append(
                Token(row[0], row[1], row[2], row[4], feats, row[6], row[7], enhanced, at)
            )
            at += len(row[1])
        yield Sentence(text, tokens)


def attempt(reading: Reading, old: Person, new: Person) -> list[Splice] | str:
    """The splices that `rewrite` would make, or why it would make none."""
    anchor = reading.first_mention(old)
    if anchor is None:
        return "not_referring"
    try:
        return reading.change(reading.referent(anchor), new)
    except Declined as declined:
        return declined.reason


def kind(person: Person) -> int:
    return 0 if person == "I" else 1 if person in ("he", "she", "it") else 2


def agreeing_verbs(sentence: Sentence, pronoun: Token) -> Iterator[Token]:
    """By the gold parse, the indicative verbs of which the pronoun alone is the subject."""
    tokens = sentence.tokens
    if pronoun.relation == "conj" or any(
        token.head == pronoun.number and token.relation == "conj" for token in tokens
    ):
        return
    heads = {head for head, rel in pronoun.enhanced if rel in SUBJECTS}
    # In "the goal is that he wins", one head has two subjects. The first copula is the outer's.
    layered = {token.head for token in tokens if token.relation == "nsubj:outer"}
    outer = {
        next((t.number for t in tokens if t.head == head and t.relation == "cop"), "")
        for head in layered
    }
    for token in tokens:
        helps = token.head in heads and token.relation in ("aux", "aux:pass", "cop")
        same_layer = (token.number in outer) == (pronoun.relation == "nsubj:outer")
        if (helps or token.number in heads) and same_layer and token.feats.get("Mood") == "Ind":
            yield token


def allowed_forms(verb: Token, old: Person, new: Person) -> set[str]:
    form, tense = normal(verb.form), verb.feats.get("Tense", "")
    if paradigm := PARADIGMS.get((verb.lemma, tense)):
        # "Ain't" and misspellings have no right answer but to stay or to be corrected.
        odd = {form} if form not in paradigm[kind(old)].split() else set()
        return set(paradigm[kind(new)].split()) | odd
    if tense != "Pres" or (kind(old) == 1) == (kind(new) == 1):
        return {form}
    base = verb.lemma.lower()
    if kind(new) != 1:
        return {base}
    if re.search(r"[^aeiou]y$", base):
        return {base[:-1] + "ies"}
    if form == "wan":
        return {"wants to"}
    return {base + ("es" if re.search(r"(s|x|z|ch|sh|[^o]o)$", base) else "s")}


def normal(form: str) -> str:
    return form.strip().lower().replace("’", "'").replace("´", "'")


def judge(
    sentence: Sentence, splices: Sequence[Splice], old: Person, new: Person
) -> tuple[list[str], list[str], bool]:
    """Faults of agreement, faults of pronoun form, and whether any verb had to change."""
    written = {
        token.number: normal(splice.text)
        for splice in splices
        for token in sentence.tokens
        if splice.start < token.start + len(token.form) and token.start < splice.end
    }
    pronouns = [
        token
        for token in sentence.tokens
        if token.number in written and PERSON_OF.get(token.form.lower()) == old
    ]
    verbs = {verb.number for pronoun in pronouns for verb in agreeing_verbs(sentence, pronoun)}
    agreement, had_to_change = [], False
    for token in sentence.tokens:
        form = normal(token.form)
        result = written.get(token.number, form)
        if token.number in verbs:
            allowed = allowed_forms(token, old, new)
            had_to_change |= form not in allowed
            if new == "I" and "are" in (result, form) and f"{token.form}n" in sentence.text:
                allowed |= {"are"}  # "Aren't I?"
            if result not in allowed:
                agreement.append(f"{token.form} -> {result}")
        elif token not in pronouns and result.lstrip("'") != form.lstrip("'") and form not in TAILS:
            agreement.append(f"{token.form} -> {result}, not its verb")
    forms = [
        f"{token.form} -> {written[token.number]}"
        for token in pronouns
        if written[token.number] not in expected_pronouns(token, new)
    ]
    return agreement, forms, had_to_change


def expected_pronouns(token: Token, new: Person) -> set[str]:
    subject, obj, determiner, possessive, reflexive = (form.lower() for form in FORMS[new])
    if token.feats.get("Reflex"):
        return {reflexive, "yourselves"}
    if token.feats.get("Poss"):
        return {determiner if token.xpos == "PRP$" else possessive}
    if token.relation in ("obj", "iobj", "obl", "nmod"):
        return {obj}  # The treebank's Case is unreliable for "you" and "it".
    return {"Nom": {subject}, "Acc": {obj}}.get(token.feats.get("Case", ""), {subject, obj})


class Benchmark:
    def __init__(self, rewriter: Rewriter, show: bool) -> None:
        self.rewriter = rewriter
        self.show = show
        self.right: Counter[str] = Counter()
        self.total: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self._shown: set[tuple[str, str]] = set()

    def count(self, measure: str, right: bool, text: str = "", note: str = "") -> None:
        self.total[measure] += 1
        self.right[measure] += right
        if self.show and note and not right and (measure, text) not in self._shown:
            self._shown.add((measure, text))
            print(f"{measure}: {note}\n    {text}")

    def gold(self, sentence: Sentence) -> bool:
        """Tries each person that the gold parse finds referring, with each of the six others."""
        persons = {
            PERSON_OF[token.form.lower()]
            for token in sentence.tokens
            if token.xpos in ("PRP", "PRP$")
            and token.form.lower() in PERSON_OF
            and token.relation != "expl"
        }
        if not persons:
            return False
        text = sentence.text
        reading = self.rewriter.read(text)
        for old in (person for person in PERSONS if person in persons):
            for new in (person for person in PERSONS if person != old):
                result = attempt(reading, old, new)
                change = f"{old} to {new}"
                if isinstance(result, str):
                    self.reasons[result] += 1
                if result == "not_referring":
                    self.count("found to refer", False, text, old)
                    continue
                self.count("found to refer", True)
                made = not isinstance(result, str)
                self.count("not declined", made, text, f"{change} {result}")
                if (first := reading.first_mention(old)) and first.role == "subject":
                    self.count("not declined, of subjects", made)
                if not isinstance(result, str):
                    agreement, forms, hard = judge(sentence, result, old, new)
                    self.count("agreement", not agreement, text, f"{change} {agreement}")
                    self.count("pronoun forms", not forms, text, f"{change} {forms}")
                    if hard:
                        self.count("agreement, where a verb must change", not agreement)
        return True

    def round_trip(self, text: str, measure: str) -> None:
        """He or she to they and back, on a line that has no "they"."""
        words = set(re.findall(r"[a-z]+", text.lower()))
        if any(PERSON_OF.get(word) == "they" for word in words):
            return
        for old in ("he", "she"):
            there = attempt(self.rewriter.read(text), old, "they") if old in words else ""
            if not isinstance(there, str):
                middle = spliced(text, there)
                back = attempt(self.rewriter.read(middle), "they", old)
                result = middle if isinstance(back, str) else spliced(middle, back)
                self.count(measure, result == text, text, f"{middle}\n    {result}")

    def cases(self, path: Path) -> None:
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                old, new = PERSON_OF[row["from"].lower()], PERSON_OF[row["to"].lower()]
                result = attempt(self.rewriter.read(row["text"]), old, new)
                got = spliced(row["text"], [] if isinstance(result, str) else result)
                self.count(f"cases in {path.name}", got == row["expected"], row["text"], got)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the rewriter on natural English.")
    parser.add_argument("data", type=Path, help="a folder with en_*.conllu files, or one file")
    parser.add_argument("--spacy-model")
    parser.add_argument("--cases", type=Path, help="a TSV with columns from, to, text, expected")
    parser.add_argument(
        "--text",
        type=Path,
        nargs="*",
        default=[],
        help="Parquet files whose reference column gives more lines for round trips",
    )
    parser.add_argument("--limit", type=int, default=500, help="lines from each --text file")
    parser.add_argument("--show", action="store_true", help="print each failure")
    args = parser.parse_args()
    treebanks = [args.data] if args.data.is_file() else sorted(args.data.rglob("en_*.conllu"))
    if not treebanks:
        parser.error(f"{args.data} holds no en_*.conllu file. Put UD English-EWT there.")

    benchmark = Benchmark(Rewriter(args.spacy_model), args.show)
    with_pronouns = 0
    for treebank in treebanks:
        for sentence in read_treebank(treebank):
            with_pronouns += benchmark.gold(sentence)
            benchmark.round_trip(sentence.text, "round trips, treebanks")
    for path in args.text:
        lines = pq.read_table(path, columns=["reference"])["reference"].to_pylist()
        fit = [line for line in dict.fromkeys(lines) if re.search(r"(?i)\bs?he\b", line or "")]
        for line in fit[:: max(1, len(fit) // args.limit)][: args.limit]:
            benchmark.round_trip(line, f"round trips, {path.stem}")
    if args.cases:
        benchmark.cases(args.cases)

    print(f"{with_pronouns:,} treebank sentences with a referring pronoun")
    for measure, total in sorted(benchmark.total.items()):
        right = benchmark.right[measure]
        print(f"{measure:<42}{right / total:8.2%}  {right:,} of {total:,}")
    print("unchanged:", ", ".join(f"{why} {n}" for why, n in benchmark.reasons.most_common()))


if __name__ == "__main__":
    main()

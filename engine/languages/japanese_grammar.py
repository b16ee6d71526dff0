"""Cuts a Japanese line into sentences and clauses with Sudachi, and reads what each says of who."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from ...schemas.persons import PERSONS, Person
from . import japanese_words as words
from .grammar import Argument, Clause, Referent, Sentence, Word

# Readings, dates and asides, which come between a noun and its particle.
_ASIDE = re.compile(r"(?<=\S)[(（][^()（）]*[)）]")
# The title of a work, whose words say nothing of who is meant.
_TITLE = re.compile(r"『[^『』。！？]*』(?=[のはがをにでともや『、])")
_UNREADABLE = re.compile("[\ud800-\udfff\0]")
_STOPS = frozenset("。.!?…♪")
_CASES = {"は": "topic", "も": "topic", "って": "topic", "が": "subject", "の": "owner"}
_NOMINAL = ("名詞", "代名詞", "接尾辞", "接頭辞")
_CONTENT = ("名詞", "代名詞", "動詞", "形容詞", "形状詞", "副詞", "感動詞")
_LIGHT_VERBS = frozenset("為る 居る 有る 無い 成る".split())
_COLLOQUIAL = frozenset("です ます てる ちゃう じゃん って とく".split())
# The last letter of a verb's stem, which tells お帰りになる from お金になる.
_STEM_ENDS = "いきぎしちびみりえけげせてねべめれ"
_NAME_KINDS: dict[str, Literal["person", "place"]] = {"人名": "person", "地名": "place"}
_lock = threading.Lock()


class _Token(NamedTuple):
    text: str
    lemma: str
    pos: str
    kind: str
    detail: str
    form: str
    quoted: bool


@lru_cache(maxsize=2048)
def analyse(source: str) -> tuple[Sentence, ...]:
    source = _ASIDE.sub("", _ASIDE.sub("", _UNREADABLE.sub("", source)))
    source = _TITLE.sub("作品", source)
    sentences = (_sentence(tokens) for tokens in _sentences(_tokens(source)))
    return tuple(sentence for sentence in sentences if sentence.clauses)


class Noun(NamedTuple):
    """`reading` is in katakana. `kind` is what the dictionary takes a proper noun for."""

    start: int
    end: int
    reading: str
    kind: Literal["person", "place"] | None


def nouns(source: str) -> list[Noun]:
    """With the prefixes and suffixes, as which the parts of an unknown name may pass."""
    with _lock:
        return [
            Noun(m.begin(), m.end(), m.reading_form() or m.surface(), _NAME_KINDS.get(tags[2]))
            for m in _tokenizer().tokenize(source)
            if (tags := m.part_of_speech())[0] in _NOMINAL and tags[0] != "代名詞"
        ]


@cache
def _tokenizer() -> Any:
    from sudachipy import Dictionary

    return Dictionary(dict="small").tokenizer()


def _tokens(text: str) -> list[_Token]:
    # A quotation may have opened on an earlier line.
    tokens, depth = [], int(bool(re.match("[^「]*」", text)))
    with _lock:  # One tokenizer can't serve two threads at once.
        for morpheme in _tokenizer().tokenize(text):
            surface, (pos, kind, detail, _, _, form) = morpheme.surface(), morpheme.part_of_speech()
            depth = max(0, depth + (surface in ("「", "“")) - (surface in ("」", "”")))
            lemma = morpheme.normalized_form()
            tokens.append(_Token(surface, lemma, pos, kind, detail, form, depth > 0))
    return tokens


def _sentences(tokens: Sequence[_Token]) -> Iterator[list[_Token]]:
    """Subtitles have a space for a full stop, so one after a final form ends a sentence too."""
    sentence: list[_Token] = []
    ended = False
    for token in tokens:
        if token.pos == "空白":
            last = sentence[-1] if sentence else token
            final = last.kind == "終助詞" or last.form.startswith(("終止", "命令", "意志"))
            ended = ended or (final and last.pos != "動詞")
            continue
        quotes_it = token.lemma in ("と", "って") and token.pos == "助詞"
        if ended and token.lemma not in _STOPS and token.kind != "括弧閉":
            if not quotes_it:
                yield sentence
                sentence = []
            ended = False
        sentence.append(token)
        ended = ended or token.lemma in _STOPS
    if sentence:
        yield sentence


def _sentence(tokens: Sequence[_Token]) -> Sentence:
    clauses, start, spoken = [], 0, False
    for head, stop in _predicates(tokens):
        clauses.append(clause := _clause(tokens[start:stop], head - start, tokens[stop:]))
        colloquial = any(map(_is_colloquial, tokens[head:stop]))
        spoken = clause.quoted or colloquial or tokens[head].pos == "感動詞"
        spoken = spoken or bool(clause.cues & {"request", "volitional"})
        start = stop
    marks = any(token.lemma in ("!", "?", "…", ".") for token in tokens[start:])
    return Sentence("".join(token.text for token in tokens), tuple(clauses), spoken or marks)


def _is_colloquial(token: _Token) -> bool:
    shortened = token.text == "ん" or token.form.endswith("融合")
    return shortened or token.kind == "終助詞" or token.lemma in _COLLOQUIAL


def _predicates(tokens: Sequence[_Token]) -> Iterator[tuple[int, int]]:
    """The index of each predicate's head, and of the token after its ending."""
    last = max((n for n, token in enumerate(tokens) if token.pos in _CONTENT), default=-1)
    at = 0
    while at <= last:
        if at == last or _is_predicate(tokens, at):
            stop = at + 1
            while stop < len(tokens) and (_continues(tokens, stop) or _trails(tokens, stop, last)):
                stop += 1
            yield at, stop
            at = stop
        else:
            at += 1


def _is_predicate(tokens: Sequence[_Token], at: int) -> bool:
    token, following = tokens[at], tokens[at + 1]
    if token.pos == "動詞":
        # について and によって are particles in all but form.
        return not (at and tokens[at - 1].text == "に" and token.text in ("つい", "よっ", "とっ"))
    if token.pos == "形容詞":
        return following.pos not in (*_NOMINAL, "動詞") or following.lemma in words.FORMAL_NOUNS
    if token.pos not in (*_NOMINAL, "形状詞"):
        return False
    if following.pos == "動詞":
        return following.lemma in ("為る", "致す", "為さる", "出来る") and token.pos == "名詞"
    attributive = following.text in ("な", "に") and not (
        at + 2 < len(tokens) and tokens[at + 2].kind == "準体助詞"
    )
    return following.pos == "助動詞" and not attributive


def _continues(tokens: Sequence[_Token], at: int) -> bool:
    """Whether the token belongs to the ending of the predicate before it."""
    token, before = tokens[at], tokens[at - 1]
    if token.pos == "助動詞" or "助動詞語幹" in (token.kind, token.detail):
        return True
    if token.pos == "助詞":
        return True
    if token.pos == "接尾辞":
        return True
    if token.pos == "名詞":
        following = tokens[at + 1].text if at + 1 < len(tokens) else ""
        if following == "を" or (token.lemma == "物" and following in ("が", "は", "も")):
            return False
        return token.lemma in words.FORMAL_NOUNS and (before.pos != "助詞" or before.text in "ての")
    if token.pos in ("動詞", "形容詞"):
        if before.pos == "助詞" and before.text in ("から", "けど", "し", "ので", "のに"):
            return False
        after_noun = before.pos != "助詞" or before.text != "が" or tokens[at - 2].pos == "名詞"
        return after_noun and (token.kind == "非自立可能" or token.lemma == "知れる")
    return False


def _trails(tokens: Sequence[_Token], at: int, last: int) -> bool:
    return at > last and tokens[at].pos != "補助記号"


def _clause(tokens: Sequence[_Token], head: int, rest: Sequence[_Token]) -> Clause:
    lemmas = list(_lemmas(tokens, head))
    text = "".join(f"{lemma} " for lemma in lemmas)
    cues = {name for name, cue in words.CUES.items() if cue.pattern.search(text)}
    final = not rest or rest[0].lemma in _STOPS or rest[0].kind == "括弧閉"
    marked = any(token.lemma == "?" for token in rest[:2])
    asks = final and (marked or (lemmas[-1] == "か" and "polite" in cues))
    if final and not asks and tokens[head].pos == "動詞" and words.TE_REQUEST.fullmatch(text):
        cues.add("request")
    if (
        final
        and not asks
        and re.search(rf"(?<![^ ])(?:だ|です|た|ない|\S+る) って {words.FINAL}", text)
    ):
        cues.add("hearsay")
    if asks and {"passive", "polite"} <= cues:
        cues.add("honorific")
    if final and head == len(tokens) - 2 and tokens[head].pos == "動詞" and lemmas[-1] == "な":
        cues.add("request")
    allowed = frozenset(PERSONS)
    for name, cue in words.CUES.items():
        if name in cues:
            # The later construction is the outer one: 行きたいらしい is hearsay, and no wish.
            told = cue.asked if asks else cue.stated
            allowed = allowed & told or told
    cues |= {"question"} if asks else set()
    arguments = list(_arguments(tokens, head))
    stated = None
    if tokens[head].pos in _NOMINAL and not cues & {"question", "request"}:
        stated = _stated_gender(tokens, head)
    return Clause(
        words=tuple(_words(tokens, head)),
        arguments=tuple(arguments),
        predicate=tokens[head].lemma,
        ending=tuple(lemmas[1:]),
        cues=frozenset(cues),
        favours=allowed if len(allowed) <= 3 else frozenset(),
        excludes=frozenset(PERSONS) - allowed,
        states=stated,
        quoted=tokens[head].quoted,
    )


def _lemmas(tokens: Sequence[_Token], head: int) -> Iterator[str]:
    """As `Cue.pattern` reads them. Constructions that no one lemma shows get a mark in capitals."""
    before = [token.lemma for token in tokens[max(0, head - 3) : head]]
    for token in tokens[head:]:
        if token.lemma == "そう":
            yield {"名詞": "HEARSAY", "形状詞": "APPEARANCE"}.get(token.pos, "そう")
        elif token is tokens[head] and token.lemma == "為る" and before[-2:] == ["気", "が"]:
            yield "FEELS"
        elif token.form.startswith("仮定") and token.lemma == "た":
            yield "たら"
        elif token.form == "仮定形-融合" and token.lemma == "ない":
            yield "なきゃ"
        else:
            yield token.lemma + {"命令": "!", "意志": "~"}.get(token.form[:2], "")
        if token is not tokens[head]:
            continue
        if (
            token.lemma == "成る"
            and before[::2] == ["御", "に"]
            and tokens[head - 2].text[-1] in _STEM_ENDS
        ):
            yield "HONORIFIC"
        elif before[-1:] == ["御"]:
            following = [t.lemma for t in tokens[head + 1 : head + 3]]
            if following == ["為る", "ます"] or following[:1] in (["致す"], ["申し上げる"]):
                yield "HUMBLE"
            elif token.pos != "形容詞" and (following[:1] == ["です"] or "成る" in following):
                yield "HONORIFIC"


def _words(tokens: Sequence[_Token], head: int) -> Iterator[Word]:
    """The head, and the other content words, less pronouns and auxiliary verbs."""
    for at, token in enumerate(tokens):
        light = token.lemma in words.PRONOUNS or (at > head and token.lemma in _LIGHT_VERBS)
        if at == head or (token.pos in _CONTENT and not light):
            shape = [f"+{t.lemma}" for t in tokens[at + 1 : at + 2] if t.pos in ("助詞", "接尾辞")]
            if at and tokens[at - 1].pos in ("接頭辞", "連体詞"):
                shape.append(f"{tokens[at - 1].lemma}+")
            elif at > 1 and tokens[at - 1].text == "の":
                shape.append(f"{_referent(tokens[max(0, at - 4) : at - 1])}の")
            vague = token.kind == "非自立可能" or token.lemma in words.FORMAL_NOUNS
            vague = vague or token.pos in ("代名詞", "副詞", "感動詞") or token.detail == "副詞可能"
            yield Word(token.lemma, tuple(shape), not vague)


def _arguments(tokens: Sequence[_Token], head: int) -> Iterator[Argument]:
    predicate = tokens[head].lemma
    if tokens[-1].text not in ("は", "も", "が", "って") or tokens[head].pos not in _NOMINAL:
        # All but a fragment such as 健は？, whose noun is no predicate.
        tokens = tokens[: head + (tokens[head].pos not in _NOMINAL)]
    phrase: list[_Token] = []
    for at, token in enumerate(tokens):
        # In speech a pronoun may stand right before a noun: わたし歯が悪い.
        bare = token.pos == "名詞" and bool(phrase) and phrase[-1].lemma in words.PRONOUNS
        if token.pos in _NOMINAL and not (bare and phrase[-1].pos == "代名詞"):
            phrase.append(token)
            continue
        if phrase:
            referent = _referent(tokens[max(0, at - len(phrase) - 2) : at])
            case = _CASES.get(token.text, token.lemma) if token.pos == "助詞" else ""
            name = any(t.detail == "人名" for t in phrase)
            pronoun = any(t.lemma in words.PRONOUNS and t.pos == "代名詞" for t in phrase)
            if not case and referent != "it":
                # Speech drops は after a pronoun, while a name that stands alone calls its owner.
                case = "address" if token.kind == "読点" and not pronoun else "topic"
            if case == "subject" and predicate in words.OBJECT_TAKERS:
                case = "を"
            if case and not (referent == "it" and phrase[-1].detail == "副詞可能"):
                text = "".join(
                    t.text for t in phrase if t.pos != "接尾辞" or t.lemma not in words.TITLES
                )
                yield Argument(case, referent, text, name, pronoun)
        phrase = [token] if token.pos in _NOMINAL else []


def _referent(tokens: Sequence[_Token]) -> Referent:
    """Of the noun phrase that `tokens` end with."""
    last = tokens[-1]
    if last.lemma in words.PLURAL and len(tokens) > 1:
        single = _referent(tokens[:-1])
        return "we" if single in ("I", "we") else "you" if single == "you" else "they"
    text = "".join(token.text for token in tokens)
    for word, referent in words.WHOLE_WORDS.items():
        if text.endswith(word):
            return referent
    if last.lemma in words.TITLES and last.pos == "接尾辞" and len(tokens) > 1:
        titled = _referent(tokens[:-1])
        return titled if titled in ("he", "she", "they") else words.TITLES[last.lemma]
    if last.lemma in words.PRONOUNS and (
        last.pos == "代名詞" or last.lemma in ("弊社", "当社", "当店")
    ):
        return words.PRONOUNS[last.lemma]
    if last.detail == "人名":
        return "someone"
    return words.PEOPLE.get(last.lemma, "it")


def _stated_gender(tokens: Sequence[_Token], head: int) -> Person | None:
    """Of a predicate such as 道長の長女, or of any in a list: 女優、歌手."""
    stop = head + 1 + (head + 1 < len(tokens) and tokens[head + 1].pos == "接尾辞")
    for at in range(stop, 0, -1):
        if at < stop and tokens[at].text in "はが" and tokens[at].pos == "助詞":
            break
        if at == stop or tokens[at].text in ("、", "・", "で"):
            start = at
            while start and tokens[start - 1].pos in _NOMINAL:
                start -= 1
            found = [words.GENDER_PREFIXES.get(token.lemma) for token in tokens[start:at]]
            for referent in (*found, start < at and _referent(tokens[start:at])):
                if referent in ("he", "she"):
                    return referent
    return None

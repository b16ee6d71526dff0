"""A language model as a Judge."""

from collections.abc import Iterable, Iterator, Sequence

from ....schemas.cast import Cast
from ....schemas.messages import notify
from ....schemas.records import Excerpt
from ....schemas.settings import Settings
from ....schemas.usage import Usage
from ...editing.names import CastIndex
from ...packs.code import CHAT_JUDGE, code_digest
from ..protocol import EditPolicy, Judgement
from .asker import Asker
from .cache import AnswerCache
from .passages import passages
from .prompt import Answer, Question
from .request import Request

MIN_CONFIDENCE = 0.7
# Real translators get about one pronoun in ten wrong.
_PLAUSIBLE_SHARE = 0.4
_ENOUGH_SLOTS = 20


class ChatJudge:
    source_language = None

    def __init__(self, settings: Settings, cast: Cast | None, cache: AnswerCache) -> None:
        self._settings, self._cast = settings, CastIndex(cast or Cast())
        self._asker = Asker(settings, cache)
        self.cache = cache
        self._slots = self._changes = 0
        self._warned = False

    @property
    def policy(self) -> EditPolicy:
        given = self._settings.min_confidence
        return EditPolicy(min_confidence=MIN_CONFIDENCE if given is None else given, joint=True)

    def judge(self, excerpts: Sequence[Excerpt]) -> list[Judgement]:
        judgements = [Judgement() for _ in excerpts]
        asked = [
            (question, judgement)
            for excerpt, judgement in zip(excerpts, judgements, strict=True)
            for question in self._questions(excerpt)
        ]
        answers = self._asker.answers([question.request for question, _ in asked])
        for (question, judgement), answer in zip(asked, answers, strict=True):
            if answer is None:
                judgement.skipped.update(dict.fromkeys(question.passage.lines, "unanswered"))
            else:
                question.record(answer, judgement)
        self._watch_share(judgements)
        return judgements

    def requests(self, excerpts: Iterable[Excerpt]) -> Iterator[Request[Answer]]:
        """What `judge` would ask about these, each request once."""
        seen = set()
        for excerpt in excerpts:
            for question in self._questions(excerpt):
                if question.request.key not in seen:
                    seen.add(question.request.key)
                    yield question.request

    def fingerprint(self) -> dict[str, str]:
        return {"judge_code": code_digest(*CHAT_JUDGE)}

    def take_usage(self) -> Usage:
        return self._asker.take_usage()

    def prepare(self) -> None:
        """There is nothing to fetch."""

    def _questions(self, excerpt: Excerpt) -> list[Question]:
        cast = self._cast.of(excerpt.doc_id)
        questions = (Question(passage, cast, self._settings) for passage in passages(excerpt))
        return [question for question in questions if question.slots]

    def _watch_share(self, judgements: Sequence[Judgement]) -> None:
        verdicts = [v for found in judgements for line in found.verdicts.values() for v in line]
        self._slots += len(verdicts)
        self._changes += sum(v.slot.person not in v.probabilities for v in verdicts)
        if not self._warned and (warning := implausible(self._changes, self._slots)):
            self._warned = True
            notify(warning)


def implausible(changes: int, slots: int) -> str | None:
    """A warning, if a judge would change too many of the slots to be believed."""
    if slots < _ENOUGH_SLOTS or changes <= _PLAUSIBLE_SHARE * slots:
        return None
    return (
        f"Warning: the judge would change {changes:,} of {slots:,} pronouns, an implausible share: "
        "translators get about one in ten wrong. Review its edits, check that the lines are "
        "paired rightly, and test the model with `pronoun-repair check-judge`."
    )

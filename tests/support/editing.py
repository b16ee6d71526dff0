"""Runs the editor on a few lines, with verdicts that a test scripts."""

from functools import cache

from pronoun_repair.engine.editing.editor import Editor
from pronoun_repair.engine.slots import find_slots
from pronoun_repair.schemas.records import Excerpt, Line, Verdict


class _RejectsAll:
    def accepts(self, before, after):
        return False


@cache
def _editor(cast, joint, filtered):
    lm_filter = _RejectsAll() if filtered else None
    return Editor(spacy_model=None, min_confidence=0.8, lm_filter=lm_filter, cast=cast, joint=joint)


def last_line(*lines, cast=None, odds=None, joint=False, filtered=False, doc_id=None):
    """Lines are "source|translation" or "source|translation|speaker".

    `odds` has the verdicts for words of the last line. The judge is sure that the others are right.
    """
    parsed = [Line(*line.split("|")) for line in lines]
    text, verdicts = parsed[-1].translation, [[] for _ in parsed]
    for slot in find_slots(text):
        given = (odds or {}).get(text[slot.start : slot.end])
        verdicts[-1].append(Verdict(slot, given or {slot.person: 1.0}))
    excerpt = Excerpt(parsed, opening=parsed[:6], doc_id=doc_id)
    return _editor(cast, joint, filtered).edit(excerpt, verdicts)[-1]

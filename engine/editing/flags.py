"""Records a judge's flag on a line, for a reviewer to act on."""

from dataclasses import replace

from ...schemas.records import FLAGGED, Edit, Line, RepairedLine
from ..judges.protocol import Flag
from ..markup import blank_markup
from ..speech import spoken


def with_flag(result: RepairedLine, line: Line, flag: Flag) -> RepairedLine:
    """The judge saw only what is spoken, so the tags and labels around that are put back."""
    text, said = line.translation or "", blank_markup(spoken(line).translation or "")
    wording = text[: len(said) - len(said.lstrip())] + flag.wording + text[len(said.rstrip()) :]
    if wording.split() in (text.split(), (result.repaired or "").split()):
        return result
    edit = Edit(0, len(text), text, wording, None, None, 0.0, "dropped", FLAGGED, note=flag.problem)
    return replace(result, edits=(*result.edits, edit))

"""Makes the task's lines from aligned documents."""

from collections.abc import Callable, Sequence

from ..syntax import Parser
from ..task import Direction, Language, TaskLine
from .parallel import AlignedLine
from .placeholders import task_line


def build_lines(
    lines: Sequence[AlignedLine],
    direction: Direction,
    parser: Callable[[Language], Parser] = Parser,
) -> list[TaskLine]:
    """A task line for each, since lines without a placeholder are context and language model."""
    pairs = [
        (line.german, line.english, line.links)
        if direction.source == "de"
        else (line.english, line.german, [(e, g) for g, e in line.links])
        for line in lines
    ]
    sources = parser(direction.source).parse(
        source
        for source, _, _ in pairs
        if any(token.lower() in direction.source_pronouns for token in source)
    )
    targets = parser(direction.target).parse(target for _, target, _ in pairs)
    return [
        task_line(source, sources.get(source, ()), targets[target], links, direction, line.doc_id)
        for line, (source, target, links) in zip(lines, pairs, strict=True)
    ]

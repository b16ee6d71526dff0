"""What the user should know about a run before it starts."""

from collections.abc import Iterator, Mapping, Sequence

from ..schemas.run_folder import Footer
from .corpus import Corpus
from .inputs import Found
from .plan import Plan
from .terminal import counted, listed


def input_notes(found: Found, corpus: Corpus) -> Iterator[str]:
    columns, layout = corpus.columns, corpus.layout
    if found.ignored:
        yield f"note: Passing over what is not Parquet: {listed(found.ignored)}."
    if columns.doc_id is None:
        yield (
            "note: There is no doc_id column, so each file is one document. "
            "--doc-id-column names another."
        )
    if columns.seq is None:
        joined = f" {counted(layout.shared, 'document')} will run on from file to file."
        yield "note: There is no seq column, so lines are in file order." + (
            f"{joined} If ids start afresh in each file, give --doc-scope file."
            if layout.shared
            else ""
        )
    elif layout.example:
        doc_id, one, other = layout.example
        yield (
            f"warning: Files share {counted(layout.interleaved, 'document id')} with overlapping "
            f"seq values, such as {doc_id!r} in {one.name} and {other.name}. Their lines are "
            "merged by seq. If ids start afresh in each file, give --doc-scope file."
        )


def plan_notes(
    corpus: Corpus, plan: Plan, footers: Mapping[str, Footer], resumed: int, force: bool
) -> Iterator[str]:
    if current := len(corpus.surveys) - len(plan.targets):
        yield f"Skipping {counted(current, 'file')}: up to date."
    reasons: dict[str, list[str]] = {}
    for name, target in plan.targets.items():
        if name not in footers:
            reason = "new"
        elif footers[name].input_fingerprint != target.content:
            reason = "changed"
        elif footers[name].counts.lines != target.file.rows:
            reason = "another --limit"
        elif force:
            reason = "forced"
        else:
            reason = "the model, a setting, the cast or a file that shares a document changed"
        reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        lines = counted(sum(plan.targets[name].file.rows for name in names), "line")
        yield f"To repair: {lines} in {listed(names)} ({reason})."
    if lines := sum(group.lines for group in plan.groups):
        yield f"Grouping {counted(lines, 'line')} of scattered documents first."
    if resumed:
        yield f"Resuming: an earlier run finished {counted(resumed, 'line')} of these."


def leftover_notes(leftovers: Sequence[str], pruned: Sequence[str]) -> Iterator[str]:
    if pruned:
        yield f"To delete: {counted(len(pruned), 'shard')} without an input: {listed(pruned)}."
    if kept := sorted(set(leftovers) - set(pruned)):
        yield (
            f"warning: The output folder keeps and counts {counted(len(kept), 'shard')} from "
            f"outside this run: {listed(kept)}. --prune deletes those whose input is gone."
        )

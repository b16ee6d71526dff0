"""The notes and warnings that a run gives before it starts."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from ...corpus.inputs import Inputs
from ...corpus.seq import FILE_ORDER
from ...schemas.messages import counted, listed
from ...schemas.run_folder import Footer
from .file_scan import FileScan
from .plan import Plan
from .scan import CorpusScan


def input_notes(found: Inputs, corpus: CorpusScan) -> Iterator[str]:
    columns, layout = corpus.columns, corpus.layout
    yield from found.notes(columns, [scan.file for scan in corpus.scans])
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
    yield from _order_notes(corpus.scans)


def _order_notes(scans: Sequence[FileScan]) -> Iterator[str]:
    cure = "If a column tells its episodes apart, name it with --doc-id-column."
    if places := [_place(scan, scan.restart_row) for scan in scans if scan.restart_row]:
        yield (
            f"warning: The seq starts again within a document at {listed(places)}, so the lines "
            f"stay in file order. {cure}"
        )
    if places := [_place(scan, row) for scan in scans if (row := scan.first_step_back)]:
        yield (
            f"warning: The seq goes back within a document at {listed(places)}, so its lines are "
            f"sorted by seq. {cure}"
        )
    for notation in sorted({scan.file.seq_notation or FILE_ORDER for scan in scans} - {FILE_ORDER}):
        paths = [scan.file.path for scan in scans if scan.file.seq_notation == notation]
        meaning = "dotted, with 1.10 after 1.9" if notation == "dotted" else notation
        yield f"note: Reading the seq of {listed(paths)} as {meaning}."


def _place(scan: FileScan, row: int) -> str:
    return f"row {row:,} of {scan.file.path}"


def plan_notes(
    corpus: CorpusScan,
    plan: Plan,
    footers: Mapping[str, Footer],
    lost: Container[str],
    changes: Sequence[str],
    force: bool,
) -> Iterator[str]:
    """`lost` are missing or damaged shards. `changes` names what differs from the last run."""
    if current := [s.file.name for s in corpus.scans if s.file.name not in plan.targets]:
        yield f"Skipping {counted(len(current), 'file')}: up to date ({listed(current)})."
    sharing = {
        scan.file.name
        for scan, file in zip(corpus.scans, corpus.layout.files, strict=True)
        if file.sharers
    }
    reasons: dict[str, list[str]] = {}
    for name, target in plan.targets.items():
        if name in lost:
            reason = "its shard is missing or damaged"
        elif name not in footers:
            reason = "new"
        elif footers[name].input_fingerprint != target.content:
            reason = "changed"
        elif force:
            reason = "forced"
        elif changes:
            reason = f"{listed(changes, 5)} changed"
        elif name in sharing:
            reason = "a file that shares a document changed, or an earlier run's options did"
        else:
            reason = "made with other options, or beside other files"
        reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        lines = counted(sum(plan.targets[name].file.rows for name in names), "line")
        yield f"To repair: {lines} in {listed(names)} ({reason})."
    if lines := sum(group.lines for group in plan.groups.values()):
        yield f"Grouping {counted(lines, 'line')} of scattered documents first."
    if resumed := plan.lines_resumed:
        yield f"Resuming: an earlier run finished {counted(resumed, 'line')} of these."


def decision_notes(footers: Mapping[str, Footer], replaced: Iterable[str]) -> Iterator[str]:
    if names := [name for name in replaced if name in footers and footers[name].counts.decisions]:
        decisions = counted(sum(footers[name].counts.decisions for name in names), "decision")
        yield f"Keeping a reviewer's {decisions} in {listed(names)}, where the line is unchanged."


def leftover_notes(leftovers: Sequence[str], pruned: Sequence[str]) -> Iterator[str]:
    if pruned:
        yield f"To delete: {counted(len(pruned), 'shard')} without an input: {listed(pruned)}."
    if kept := sorted(set(leftovers) - set(pruned)):
        yield (
            f"warning: The output folder keeps and counts {counted(len(kept), 'shard')} from "
            f"outside this run: {listed(kept)}. --prune deletes those whose input is gone."
        )

"""One run from start to end: check, plan, repair, report."""

import sys
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version

from ..engine.models import model_fingerprint, prepare
from ..schemas.cast import Cast, parse_cast
from ..schemas.columns import Reading
from ..schemas.errors import InputError, PronounRepairError
from ..schemas.run_folder import (
    MANIFEST,
    REPORT,
    STATS,
    SUCCESS,
    DocScope,
    Failure,
    Footer,
    Manifest,
    Recipe,
)
from ..schemas.settings import Settings
from ..transforms.model_files import on_disk
from ..transforms.stages import RepairExcerpts
from . import notes, scattered, storage
from .corpus import Corpus, examine, failure_lines
from .fingerprints import cast_fingerprint, changes, shard_fingerprints
from .finish import Goal, finish, raise_failures
from .folder import PARTS, RunFolder
from .handover import Orders, leave_models, withdraw_orders
from .index import Index
from .inputs import Found, find_inputs
from .job import Job
from .parts import lines_repaired
from .pipeline import build
from .plan import Plan, make_plan
from .progress import progress
from .runners import Runner
from .summary import summary
from .terminal import counted, listed, printable


@dataclass(frozen=True, kw_only=True)
class Request:
    """The command line's arguments."""

    inputs: Sequence[str]
    output: str
    settings: Settings
    cast: str | None
    # The column names that the user gave, by role.
    columns: Mapping[str, str]
    reading: Reading
    doc_scope: DocScope
    limit: int | None
    dry_run: bool
    force: bool
    prune: bool


def launch(request: Request, runner: Runner) -> None:
    """Raises PronounRepairError unless every input ends with a current shard."""
    folder = RunFolder(storage.normalised(request.output))
    found = find_inputs(request.inputs, folder.root, request.reading)
    with ExitStack() as stack:
        lock = cache(lambda: stack.enter_context(folder.lock()))
        # A new folder is not made, and so not locked, until nothing can refuse the run.
        with storage.reading(folder.root):
            if folder.has(MANIFEST) and not request.dry_run:
                lock()
        run_once(request, runner, found, lock)


def run_once(
    request: Request,
    runner: Runner,
    found: Found,
    lock: Callable[[], None] = lambda: None,
    unsettled: Collection[str] = (),
) -> None:
    """Calls `lock` before it writes. The inputs named in `unsettled` are still being written."""
    started = datetime.now(UTC)
    folder = RunFolder(storage.normalised(request.output))
    cast = read_cast(request.cast)
    footers = folder.check(found.paths)
    index = Index(folder, found)
    corpus = _examine(request, found, index, unsettled)
    tell(notes.input_notes(found, corpus))
    if runner.is_local and not footers:
        # All is to be done, so this can be refused before the models are fetched.
        _check_scattered(corpus, found.paths)

    settings = runner.placed(on_disk(request.settings))
    earlier = folder.manifest() if folder.has(MANIFEST) else None
    # A dry run needs the fingerprint only to compare with an earlier run's.
    model = (
        model_fingerprint(settings, runner.machine)
        if footers or earlier or not request.dry_run
        else {}
    )
    job = Job(folder, settings, _recipe(request, corpus, cast, model), corpus.schema)
    plan, goal = _plan(request, job, corpus, cast, footers, started)
    if runner.is_local:
        _check_scattered(corpus, {name for names in goal.groups.values() for name in names})

    changed = changes(earlier, job.recipe) if earlier else []
    tell(notes.plan_notes(corpus, plan, footers, changed, goal.lines_resumed, request.force))
    attempted = {*goal.fingerprints, *(failure.file for failure in corpus.failures)}
    leftovers = [name for name in footers if name not in attempted]
    # The shards of inputs beyond --limit are not pruned: those inputs still exist.
    pruned = [name for name in leftovers if request.prune and name not in found.paths]
    tell(notes.leftover_notes(leftovers, pruned))
    tell(notes.decision_notes(footers, [*plan.targets, *pruned]))
    if request.dry_run:
        print(f"Dry run: {counted(plan.lines, 'line')} to repair. Nothing was written.")
        if corpus.failures:
            raise InputError("\n".join(failure_lines(corpus.failures)))
        return

    if plan.lines and runner.is_local:
        prepare(settings)
    lock()
    with storage.writing(folder.root):
        withdraw_orders(folder)
        outdated = [REPORT] * bool(plan.targets or pruned) + [PARTS] * request.force
        for name in [SUCCESS, STATS, *outdated, *pruned]:
            folder.delete(name)
        folder.write(MANIFEST, Manifest(**dict(job.recipe)).to_bytes())
        index.save()
        if plan.lines or runner.only_describes:
            _execute(request, runner, job, plan, goal, cast)
            if not runner.waits:
                return
        else:
            finish(job, goal)
    with storage.reading(folder.root):
        _report(job)


def read_cast(argument: str | None) -> Cast | None:
    if argument is None:
        return None
    with storage.reading(argument):
        return parse_cast(storage.read_bytes(storage.normalised(argument)), argument)


def _examine(request: Request, found: Found, index: Index, unsettled: Collection[str]) -> Corpus:
    names = [name for name in found.paths if name not in unsettled]
    corpus = examine(names, index, request.columns, request.doc_scope, request.limit)
    waiting = [
        Failure(file=name, error=f"{found.paths[name]} is still being written, and has to wait.")
        for name in unsettled
    ]
    return replace(corpus, failures=corpus.failures + waiting)


def _recipe(request: Request, corpus: Corpus, cast: Cast | None, model: dict[str, str]) -> Recipe:
    return Recipe(
        package_version=version("pronoun-repair"),
        model=model,
        settings=asdict(request.settings),
        cast=None if cast is None else cast_fingerprint(cast),
        columns=corpus.columns,
        doc_scope=request.doc_scope,
        limit=request.limit,
    )


def _plan(
    request: Request,
    job: Job,
    corpus: Corpus,
    cast: Cast | None,
    footers: Mapping[str, Footer],
    started: datetime,
) -> tuple[Plan, Goal]:
    surveys, layout = corpus.surveys, corpus.layout
    fingerprints = shard_fingerprints(surveys, layout, job.recipe, cast or Cast(), job.schema)
    by_name = {s.file.name: found for s, found in zip(surveys, fingerprints, strict=True)}
    stale = [
        index
        for index, (name, fingerprint) in enumerate(by_name.items())
        if request.force or name not in footers or footers[name].fingerprint != fingerprint
    ]
    plan = make_plan(surveys, layout, fingerprints, stale, job.settings.margins)
    resumed = 0 if request.force else lines_repaired(job.folder.part_names(), plan.fingerprints)
    groups = {group.fingerprint: group.names for group in plan.groups}
    kept = {name: footer for name, footer in footers.items() if name not in plan.targets}
    return plan, Goal(by_name, plan.targets, kept, groups, corpus.failures, started, resumed)


def _check_scattered(corpus: Corpus, names: Container[str]) -> None:
    lines = {name: count for name, count in corpus.scattered_lines.items() if name in names}
    total, limit = sum(lines.values()), scattered.MAX_LOCAL_SCATTERED_LINES
    if total > limit:
        raise InputError(
            f"{total:,} lines in {listed(list(lines))} belong to documents whose rows are not "
            f"together and in order, and a local run groups at most {limit:,}. Sort the input by "
            "document and seq, or give --doc-scope file if ids start afresh in each file."
        )


def _execute(
    request: Request, runner: Runner, job: Job, plan: Plan, goal: Goal, cast: Cast | None
) -> None:
    resumed, fingerprints = min(goal.lines_resumed, plan.lines), plan.fingerprints
    if runner.is_local:
        repair = runner.engines.step(job.settings, cast, job.recipe.model, plan.lines - resumed)
    else:
        given = replace(request.settings, device=job.settings.device)
        repair = RepairExcerpts(leave_models(job.folder, given), cast, job.recipe.model)
    orders = Orders.leave(job.folder, plan, goal)
    wire = partial(
        build, job=job, plan=plan, orders=orders, repair=repair, unattended=not runner.waits
    )
    if not runner.waits:
        job_id = runner.run(wire)
        done = "Described" if runner.only_describes else "Submitted"
        ending = f"When it has succeeded, it writes {job.folder.path(SUCCESS)}."
        print(printable(f"{done} the job{f' {job_id}' if job_id else ''}. {ending}"))
        return

    def lines_done() -> int:
        return lines_repaired(job.folder.part_names(), fingerprints)

    with progress(lines_done, resumed, plan.lines):
        runner.run(wire)


def _report(job: Job) -> None:
    if not job.folder.has(STATS):
        raise PronounRepairError(
            f"Another run has taken {job.folder.root} over, and will finish the work."
        )
    stats = job.folder.stats()
    for line in summary(job, stats):
        print(printable(line))
    sys.stdout.flush()
    raise_failures(stats)


def tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)

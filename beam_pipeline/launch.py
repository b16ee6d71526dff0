"""One run from start to end: check, plan, repair, report."""

import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version

from ..engine.models import model_fingerprint, prepare
from ..engine.pack import Pack
from ..schemas.cast import Cast, parse_cast
from ..schemas.errors import InputError, PronounRepairError
from ..schemas.run_folder import MANIFEST, STATS, SUCCESS, DocScope, Footer, Manifest, Recipe, Stats
from ..schemas.settings import Settings
from . import notes, scattered, storage
from .corpus import Corpus, examine, failure_lines
from .fingerprints import cast_fingerprint, shard_fingerprints
from .finish import Goal, finish
from .folder import PARTS, RunFolder
from .inputs import find_inputs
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
    doc_scope: DocScope
    limit: int | None
    dry_run: bool
    force: bool
    prune: bool


def launch(request: Request, runner: Runner) -> None:
    """Raises PronounRepairError unless every input ends with a current shard."""
    started = datetime.now(UTC)
    folder = RunFolder(storage.normalised(request.output))
    cast = None if request.cast is None else _read_cast(request.cast)
    found = find_inputs(request.inputs, folder.root)

    with ExitStack() as stack:
        # A new folder is not made, and so not locked, until nothing can refuse the run.
        if locked := folder.has(MANIFEST) and not request.dry_run:
            stack.enter_context(folder.lock())
        footers = folder.check(found.paths)
        corpus = examine(found, request.columns, request.doc_scope, request.limit)
        _tell(notes.input_notes(found, corpus))
        if runner.is_local and not footers:
            # All is to be done, so this can be refused before the models are fetched.
            _check_scattered(corpus, found.paths)
        model = _fetch_models(request, folder)
        job = Job(folder, request.settings, _recipe(request, corpus, cast, model), corpus.schema)
        plan, goal = _plan(request, job, corpus, cast, footers, started)
        if runner.is_local:
            _check_scattered(corpus, {name for names in goal.groups.values() for name in names})
        _tell(notes.plan_notes(corpus, plan, footers, goal.lines_resumed, request.force))
        attempted = {*goal.fingerprints, *(failure.file for failure in corpus.failures)}
        leftovers = [name for name in footers if name not in attempted]
        # The shards of inputs beyond --limit are not pruned: those inputs still exist.
        pruned = [name for name in leftovers if request.prune and name not in found.paths]
        _tell(notes.leftover_notes(leftovers, pruned))
        if request.dry_run:
            print(f"Dry run: {counted(plan.lines, 'line')} to repair. Nothing was written.")
            if corpus.failures:
                raise InputError("\n".join(failure_lines(corpus.failures)))
            return

        if not locked:
            stack.enter_context(folder.lock())
        for name in [SUCCESS, STATS, *pruned, *[PARTS] * request.force]:
            folder.delete(name)
        folder.write(MANIFEST, Manifest(**dict(job.recipe)).to_bytes())
        _execute(runner, job, plan, goal, cast)
        _report(job, folder.stats())


def _read_cast(argument: str) -> Cast:
    with storage.reading(argument):
        return parse_cast(storage.read_bytes(storage.normalised(argument)), argument)


def _fetch_models(request: Request, folder: RunFolder) -> dict[str, str]:
    """Returns their fingerprint. A dry run needs that only to compare with an earlier run's."""
    if request.dry_run and not folder.has(MANIFEST):
        Pack.open(request.settings)
        return {}
    prepare(request.settings)
    return model_fingerprint(request.settings)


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
    return plan, Goal(by_name, plan.targets, groups, corpus.failures, started, resumed)


def _check_scattered(corpus: Corpus, names: Container[str]) -> None:
    lines = {name: count for name, count in corpus.scattered_lines.items() if name in names}
    total, limit = sum(lines.values()), scattered.MAX_LOCAL_SCATTERED_LINES
    if total > limit:
        raise InputError(
            f"{total:,} lines in {listed(list(lines))} belong to documents whose rows are not "
            f"together and in order, and a local run groups at most {limit:,}. Sort the input by "
            "document and seq, or give --doc-scope file if ids start afresh in each file."
        )


def _execute(runner: Runner, job: Job, plan: Plan, goal: Goal, cast: Cast | None) -> None:
    if not plan.lines:
        finish(job, goal)
        return
    fingerprints = plan.fingerprints

    def lines_done() -> int:
        return lines_repaired(job.folder.part_names(), fingerprints)

    with progress(lines_done, min(goal.lines_resumed, plan.lines), plan.lines):
        runner.run(lambda pipeline: build(pipeline, job, plan, goal, cast))


def _report(job: Job, stats: Stats) -> None:
    for line in summary(job, stats):
        print(printable(line))
    sys.stdout.flush()
    if stats.failures:
        headline = f"{counted(len(stats.failures), 'file')} failed, so there is no {SUCCESS}."
        raise PronounRepairError("\n".join([headline, *failure_lines(stats.failures)]))


def _tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)

"""One run from start to end: check, plan, repair, report."""

import uuid
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from typing import Protocol

from ..corpus import storage
from ..corpus.answer_store import open_cache
from ..corpus.inputs import Inputs, find_inputs
from ..corpus.run_folder.folder import RunFolder
from ..engine.judges.chat.batch import BatchFiles, Pending, settle
from ..engine.judges.chat.judge import ChatJudge, implausible
from ..engine.packs.code import TEXT_READERS, code_digest
from ..engine.stages import Engine
from ..review.apply import keep_decisions
from ..schemas.cast import Cast, parse_cast
from ..schemas.columns import Reading
from ..schemas.errors import InputError, PronounRepairError
from ..schemas.messages import listed, notify
from ..schemas.run_folder import (
    MANIFEST,
    REPORT,
    STATS,
    SUCCESS,
    DocScope,
    Failure,
    Manifest,
    RunConfig,
    Stats,
)
from ..schemas.settings import Settings
from ..transforms.engine_spec import EngineSpec
from ..transforms.model_files import on_disk
from ..transforms.stages import RepairExcerpts
from . import judging, refusals
from .pipeline import build
from .planning import messages
from .planning.fingerprints import cast_fingerprint, changes
from .planning.plan import Plan, make_plan
from .planning.scan import CorpusScan, failure_lines, scan_corpus
from .planning.scan_cache import ScanCache
from .runners.runner import Runner
from .staging import PlanFile, delete_plans, stage_models
from .steps import scattered
from .steps.finish import finish, raise_failures


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The arguments of `pronoun-repair run`, other than the runner's."""

    inputs: Sequence[str]
    output: str
    settings: Settings
    cast: str | None
    reading: Reading
    doc_scope: DocScope
    limit: int | None
    dry_run: bool
    force: bool
    prune: bool
    batch_files: BatchFiles = field(default_factory=BatchFiles)
    key_secret: str | None = None
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Reporter(Protocol):
    """Shows the user how a run goes, and how it ends."""

    def progress(self, plan: Plan) -> AbstractContextManager[None]: ...

    def dry_run(self, plan: Plan) -> None: ...

    def pending(self, pending: Pending) -> None: ...

    def submitted(self, plan: Plan, job_id: str | None, only_described: bool) -> None: ...

    def finished(self, plan: Plan, stats: Stats) -> None: ...


def launch(options: RunOptions, runner: Runner, reporter: Reporter) -> None:
    """Raises PronounRepairError unless every input ends with a current shard."""
    folder = RunFolder(storage.normalised(options.output))
    inputs = find_inputs(options.inputs, folder.root, options.reading)
    with ExitStack() as stack:
        acquire = cache(lambda: stack.enter_context(folder.lock()))

        def lock() -> None:
            confirm = acquire()
            confirm()

        # A new folder is not made, and so not locked, until nothing can refuse the run.
        with storage.reading(folder.root):
            if folder.has(MANIFEST) and not options.dry_run:
                lock()
        run_once(options, runner, reporter, inputs, lock, {})


def run_once(
    options: RunOptions,
    runner: Runner,
    reporter: Reporter,
    inputs: Inputs,
    lock: Callable[[], None],
    set_aside: refusals.Reasons,
) -> None:
    """Calls `lock` before it writes. The inputs in `set_aside` are only listed as failures."""
    started = datetime.now(UTC)
    folder = RunFolder(storage.normalised(options.output))
    options = replace(options, settings=judging.with_cache(options.settings, folder))
    cast = read_cast(options.cast)
    footers = folder.check(inputs.paths)
    damaged = folder.damaged(footers)
    footers = {name: footer for name, footer in footers.items() if name not in damaged}
    scan_cache = ScanCache(folder, inputs)
    corpus = _scan(options, inputs, scan_cache, set_aside, footers)
    notify(*messages.input_notes(inputs, corpus))
    if runner.is_local and not footers:
        # All is to be done, so this can be refused before the models are fetched.
        _check_scattered(corpus, inputs.paths)

    settings = runner.placed(on_disk(options.settings))
    engine = Engine(settings, cast, answers=open_cache(settings.judge_cache, options.run_id))
    with refusals.blaming(lambda: refusals.wrong_language(engine, corpus)):
        judging.check_language(engine, corpus)
    earlier = folder.manifest() if folder.has(MANIFEST) else None
    # A dry run needs the fingerprint only to compare with an earlier run's.
    model = engine.fingerprint() if footers or earlier or not options.dry_run else {}
    plan = make_plan(
        folder,
        corpus,
        _config(options, corpus, cast, model),
        cast=cast or Cast(),
        margins=settings.margins,
        footers=footers,
        started=started,
        force=options.force,
    )
    plan = replace(plan, run_id=options.run_id)
    if runner.is_local:
        _check_scattered(corpus, {name for group in plan.groups.values() for name in group.names})

    changed = changes(earlier, plan.config) if earlier else []
    listed_before = earlier.shards if earlier else {}
    lost = {*damaged, *(name for name in listed_before if name not in footers)}
    notify(*messages.plan_notes(corpus, plan, footers, lost, changed, options.force))
    if cast and plan.lines:
        from ..corpus.cast_sample import cast_notes

        notify(*cast_notes(cast, [scan.file for scan in corpus.scans], corpus.columns))
    attempted = {*plan.shard_fingerprints, *(failure.file for failure in corpus.failures)}
    leftovers = [name for name in (*footers, *damaged) if name not in attempted]
    # The shards of inputs beyond --limit are not pruned: those inputs still exist.
    pruned = [name for name in leftovers if options.prune and name not in inputs.paths]
    notify(*messages.leftover_notes(leftovers, pruned))
    notify(*messages.decision_notes(footers, plan.targets))
    pending = None
    if isinstance(judge := engine.judge, ChatJudge) and (
        plan.lines or options.batch_files.requests
    ):
        requests = judge.requests(judging.excerpts(plan))
        if pending := settle(requests, judge.cache, settings, options.batch_files, options.dry_run):
            reporter.pending(pending)
    if options.dry_run:
        reporter.dry_run(plan)
    if options.dry_run or pending:
        if corpus.failures:
            raise InputError("\n".join(failure_lines(corpus.failures)))
        return

    if plan.lines and runner.is_local:
        engine.prepare()
    lock()
    with storage.writing(folder.root):
        has_job = plan.lines or runner.only_describes
        # A remote job may yet be refused, so it does this itself: see `PlanFile.take_over`.
        if runner.is_local or not has_job:
            delete_plans(folder)
        keep_decisions(folder, footers)
        outdated = [REPORT] * bool(plan.targets or pruned)
        for name in [SUCCESS, STATS, *outdated, *pruned, *plan.targets.keys() & damaged]:
            folder.delete(name)
        folder.write(MANIFEST, Manifest(**dict(plan.config)).to_bytes())
        scan_cache.save()
        if has_job:
            spec = EngineSpec(settings, cast, model, options.run_id, options.key_secret)
            _execute(options, runner, reporter, plan, spec)
            if not runner.waits:
                return
        else:
            finish(plan)
    with storage.reading(folder.root):
        if not folder.has(STATS) or (stats := folder.stats()).started != started:
            raise PronounRepairError(
                f"Another run has taken {folder.root} over, and will finish the work."
            )
        reporter.finished(plan, stats)
    # A remote worker's own warning is in a log that nobody reads.
    if settings.judge and not runner.is_local:
        notify(*filter(None, [implausible(stats.proposals, stats.slots)]))
    raise_failures(stats)


def read_cast(argument: str | None) -> Cast | None:
    if argument is None:
        return None
    with storage.reading(argument):
        return parse_cast(storage.read_bytes(storage.normalised(argument)), argument)


def _scan(
    options: RunOptions,
    inputs: Inputs,
    cache: ScanCache,
    set_aside: refusals.Reasons,
    shards: Container[str],
) -> CorpusScan:
    names, named = [name for name in inputs.paths if name not in set_aside], options.reading.columns
    with refusals.blaming(lambda: refusals.wrong_columns(names, cache, named, shards)):
        corpus = scan_corpus(names, cache, named, options.doc_scope, options.limit)
    failures = [Failure(file=name, error=reason) for name, reason in set_aside.items()]
    return replace(corpus, failures=corpus.failures + failures)


def _config(
    options: RunOptions, corpus: CorpusScan, cast: Cast | None, model: Mapping[str, str]
) -> RunConfig:
    reads_text = any(scan.file.text for scan in corpus.scans)
    return RunConfig(
        package_version=version("pronoun-repair"),
        model={**model, **({"readers": code_digest(*TEXT_READERS)} if reads_text else {})},
        settings=asdict(options.settings),
        cast=None if cast is None else cast_fingerprint(cast),
        columns=corpus.columns,
        doc_scope=options.doc_scope,
        limit=options.limit,
    )


def _check_scattered(corpus: CorpusScan, names: Container[str]) -> None:
    lines = {name: count for name, count in corpus.scattered_lines.items() if name in names}
    total, limit = sum(lines.values()), scattered.MAX_LOCAL_SCATTERED_LINES
    if total > limit:
        message = (
            f"{total:,} lines in {listed(list(lines))} belong to documents whose rows are not "
            f"together and in order, and a local run groups at most {limit:,}. Sort the input by "
            "document and seq, or give --doc-scope file if ids start afresh in each file."
        )
        raise refusals.RefusedError(message, lambda: dict.fromkeys(lines, message))


def _execute(
    options: RunOptions, runner: Runner, reporter: Reporter, plan: Plan, spec: EngineSpec
) -> None:
    if runner.is_local:
        repair = runner.engines.step(spec, max(plan.lines - plan.lines_resumed, 0))
    else:
        given = replace(options.settings, device=spec.settings.device)
        repair = RepairExcerpts(replace(spec, settings=stage_models(plan.folder, given)))
    file = PlanFile.write(plan, options.force)
    wire = partial(build, plan=plan, file=file, repair=repair, unattended=not runner.waits)
    if runner.waits:
        with reporter.progress(plan):
            runner.run(wire, file.withdraw_earlier)
    else:
        reporter.submitted(plan, runner.run(wire, file.withdraw_earlier), runner.only_describes)

"""Carries out `pronoun-repair subtitles`."""

import argparse
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..engine.counting import count_line
from ..review.episodes import EpisodeReview
from ..review.formats import Decisions, DecisionsV1
from ..review.lines import ReviewLine
from ..review.outputs import Output, record_path
from ..review.page.render import Histogram, Report, ShownDocument, known_pronouns, page_data, render
from ..review.pronouns import Pronouns
from ..schemas.cast import read_cast
from ..schemas.errors import InputError
from ..schemas.messages import counted, notify
from ..schemas.records import RepairedLine
from ..schemas.run_folder import Counts
from ..subtitles.episode import Episode, Options, read_episode
from ..subtitles.files import check_outputs, write
from ..subtitles.splicing import Splicer
from .review_flags import read_decisions, repeated_flags
from .subtitle_engine import repair_episodes, source_language
from .subtitle_jobs import Job, find_jobs, misnamed
from .subtitle_summary import summary
from .terminal import command_line, printable, show

# The flags that applying decisions must repeat, to cut the same lines and write the same files.
_REPEATED = """offset encoding source_encoding translation_encoding max_line_length model
    spacy_model changes"""
_BY_HAND = "corrected by hand"


@dataclass
class _Work:
    """One pair of files on its way to its output. `lines` are filled in as it is written."""

    job: Job
    episode: Episode
    output: Output
    review: EpisodeReview
    adopted: int = 0
    lines: Sequence[ReviewLine] = ()


class _Problems:
    """Prints each as it comes, and keeps them for the page."""

    def __init__(self, is_season: bool) -> None:
        self._is_season = is_season
        self.messages: list[str] = []
        self.failed = False

    def warn(self, *messages: str | None) -> None:
        for message in filter(None, messages):
            notify(f"warning: {message}")
            self.messages.append(printable(message))

    def fail(self, error: InputError) -> None:
        """In a season, the other episodes go on."""
        if not self._is_season:
            raise error
        notify(f"error: {error}")
        self.messages.append(printable(str(error)))
        self.failed = True


def repair_subtitles(args: argparse.Namespace) -> int:
    args.translation = args.translation or args.source
    is_season = args.translation.is_dir()
    jobs, inputs, warnings = find_jobs(args.source, args.translation, args.output)
    target = Path(args.output) if is_season else jobs[0].output
    folder = target if is_season else target.parent
    decisions = read_decisions(args.decisions, str(folder))
    only_applies = bool(decisions or args.reset)
    page = _page_path(args.report, target, is_season, only_applies)
    args.changes = args.changes and Path(args.changes).absolute()
    outputs = [job.output for job in jobs]
    check_outputs(
        [*outputs, *filter(None, [page, args.changes]), *map(record_path, outputs)],
        [*inputs, *filter(None, [args.cast]), *map(Path, decisions)],
    )
    cast = args.cast and read_cast(args.cast)
    problems = _Problems(is_season)
    problems.warn(*warnings)
    works = _read(args, jobs, problems)

    if only_applies:
        works = _decide(works, decisions, args.reset, problems)
        repairs = None if args.dry_run else iter([()] * len(works))
    else:
        texts = {work.job.translation: work.episode.lines for work in works}
        repairs = repair_episodes(args, cast, texts, folder)
    if repairs is None:
        return int(problems.failed)
    for work, results in zip(works, repairs, strict=True):
        if not only_applies:
            work.review.repaired(results)
        try:
            _write(work, results, args.max_line_length, problems, with_samples=not is_season)
        except InputError as error:
            problems.fail(error)

    written = [work for work in works if work.lines or not work.episode.sentences]
    if is_season:
        show("", f"Wrote {len(written)} of {counted(len(jobs), 'pair')} of files.")
    if args.changes and written:
        from ..review.changes import write_subtitle_changes

        write_subtitle_changes(sheet := io.BytesIO(), {w.review.name: w.lines for w in written})
        write(args.changes, sheet.getvalue())
        show(f"The changes are in {args.changes}")
    if page and written:
        _write_page(page, target, args, written, problems)
    return int(problems.failed)


def _page_path(given: str | None, target: Path, is_season: bool, only_applies: bool) -> Path | None:
    """Applying decisions also brings a page beside the output up to date."""
    if given:
        return Path(given)
    page = target / "_report.html" if is_season else target.with_suffix(".report.html")
    is_there = only_applies and _earlier_page(page).get("output") == os.path.abspath(target)
    return page if given == "" or is_there else None


def _earlier_page(page: Path) -> dict:
    return page_data(page.read_bytes()) if page.is_file() and os.access(page, os.R_OK) else {}


def _read(args: argparse.Namespace, jobs: Sequence[Job], problems: _Problems) -> list[_Work]:
    options = Options(
        args.offset,
        args.source_encoding or args.encoding,
        args.translation_encoding or args.encoding,
        source_language(args),
    )
    works = []
    for job in jobs:
        try:
            episode, output = read_episode(job.source, job.translation, options), Output(job.output)
        except InputError as error:
            problems.fail(error)
            continue
        problems.warn(episode.warning, misnamed(job, episode.translation.format))
        work = _Work(job, episode, output, EpisodeReview(job.name, episode, output.record.files))
        if work.review.repair and output.is_foreign:
            work.adopted = _adopt_corrections(work, options)
        works.append(work)
    return works


def _adopt_corrections(work: _Work, options: Options) -> int:
    """Makes decisions of the words that someone has changed in the output."""
    job, output = work.job, work.output
    source = job.output if job.source.samefile(job.translation) else job.source
    try:
        corrected = read_episode(source, job.output, options)
    except InputError:
        # It is still kept as a copy.
        return 0
    cues = output.corrected_cues(corrected.translation)
    return work.review.adopt(corrected, cues, _BY_HAND, output.modified)


def _decide(
    works: Sequence[_Work],
    files: Mapping[str, Decisions | DecisionsV1],
    reset: bool,
    problems: _Problems,
) -> list[_Work]:
    """Returns the episodes that can be written without a model."""
    for work in works if reset else ():
        work.review.reset()
        work.adopted = 0
    names = [work.review.name for work in works]
    for path, file in files.items() if works else ():
        if not file.for_subtitles:
            raise InputError(
                f"{path} was saved from the report of a run folder. Apply it with "
                "`pronoun-repair report DIR --decisions FILE`."
            )
        if not sum(work.review.add(file, path, names) for work in works):
            raise InputError(
                f"{path} was made for other text than {names[0]}. Give the translation that was "
                "reviewed, not the repaired one, with the same options."
            )
    for work in works:
        if work.review.repair is None:
            cure = "Run the command once without --decisions and --reset"
            problems.fail(InputError(f"{work.job.translation} has not been repaired yet. {cure}."))
    return [work for work in works if work.review.repair]


def _write(
    work: _Work,
    results: Sequence[RepairedLine],
    limit: int,
    problems: _Problems,
    with_samples: bool,
) -> None:
    job, episode, lines = work.job, work.episode, work.review.lines
    decided = [RepairedLine(line.wording, line.edits) for line in lines]
    splicer = Splicer(episode.translation, work.review.sentences, decided)
    if copy := work.output.replace(splicer, work.review.recorded):
        is_known = bool(work.output.record.outputs)
        cause = "has been changed since it was written" if is_known else "was already there"
        carried = f"Its new wording of {counted(work.adopted, 'line')} is carried over. Any other"
        problems.warn(
            f"{job.output} {cause}, and is kept as {copy}. "
            f"{carried if work.adopted else 'Any'} correction is only in that copy."
        )
    problems.warn(*work.review.warnings)
    work.lines = [
        replace(
            line,
            warnings={
                edit.start: f"Makes a line {length} characters long, past the limit of {limit}"
                for edit in line.edits
                if (length := splicer.overflow(sentence, edit, limit))
            },
        )
        if line.edits
        else line
        for sentence, line in zip(work.review.sentences, lines, strict=True)
    ]
    inputs = " and ".join(dict.fromkeys(map(str, [job.translation, job.source])))
    title = f"{job.output}, from {inputs}"
    show(*summary(title, episode, results, work.lines, splicer.cues_changed, with_samples))


def _write_page(
    page: Path, target: Path, args: argparse.Namespace, works: Sequence[_Work], problems: _Problems
) -> None:
    counts, histogram = Counts(documents=len(works)), Histogram()
    for line in (line for work in works for line in work.lines):
        counts.lines += 1
        if line.edits:
            count_line(counts, line.translation, line.edits)
            histogram.add(line.edits)
    report = Report(
        printable(str(args.translation)),
        counts,
        histogram,
        [ShownDocument(w.review.name, w.lines, [w.review.name] * len(w.lines)) for w in works],
        problems.messages,
        repairs={work.review.name: work.review.repair for work in works if work.review.repair},
        max_line_length=args.max_line_length,
    )
    source, translation, output = map(os.path.abspath, (args.source, args.translation, target))
    words = ["subtitles", source, translation, "--output", output, f"--report={page.absolute()}"]
    command = command_line([*words, *repeated_flags(args, _REPEATED)])
    pronouns = Pronouns(args.spacy_model, known_pronouns(_earlier_page(page)))
    write(page, render(report, pronouns, command, output))
    problems.warn(pronouns.problem)
    show(f"Review the edits in {page}")

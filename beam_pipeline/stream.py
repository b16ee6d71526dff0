"""`pronoun-repair stream` from start to end: check, choose a runner, and run until stopped."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace

import apache_beam as beam

from ..corpus import storage
from ..corpus.answer_store import open_cache
from ..engine.judges.chat.asker import destination
from ..engine.stages import Engine
from ..schemas.columns import Columns
from ..schemas.errors import InputError
from ..schemas.messages import notify
from ..schemas.settings import Settings
from ..transforms import RepairPronouns
from ..transforms.model_files import on_disk
from ..transforms.timing import Timing
from .json_rows import RepairJson
from .launch import read_cast
from .runners.flink import LOCAL_FLINK, kafka
from .runners.flink.checkpoints import checkpoint_flags
from .runners.runner import Runner
from .topics import KafkaTopic, PubSubTopic, Topic


@dataclass(frozen=True, kw_only=True)
class StreamOptions:
    """The arguments of `pronoun-repair stream`. `beam_flags` are those that it left to Beam."""

    input: Topic
    output: Topic
    dead_letters: Topic
    settings: Settings
    key_secret: str | None
    cast: str | None
    columns: Columns
    timing: Timing
    state: str | None
    expansion_service: str | None
    submit_only: bool
    beam_flags: Sequence[str]

    @property
    def topics(self) -> list[Topic]:
        return [self.input, self.output, self.dead_letters]


def stream(options: StreamOptions, own_flags: Sequence[str]) -> str:
    """Returns only with `submit_only`, or when the job has been drained. It then says which."""
    _check_topics(options)
    flags = list(options.beam_flags)
    with ExitStack() as stack:
        runner = Runner(flags, None, options.submit_only, own_flags, is_stream=True)
        has_kafka = any(isinstance(topic, KafkaTopic) for topic in options.topics)
        on_local_flink = runner.is_local and has_kafka
        _check_runner(options, runner, on_local_flink)
        repair = _repair(options, runner)
        if on_local_flink:
            flags += stack.enter_context(checkpoint_flags(str(options.state), str(options.input)))
            flags.append(f"--runner={LOCAL_FLINK}")
            options = _with_checked_topics(options)
        if on_local_flink or "Flink" in runner.name:
            # Otherwise a checkpoint holds a bundle's rows back, and the watermark overtakes them.
            flags.append("--finish_bundle_before_checkpointing")
            runner = Runner(flags, None, options.submit_only, own_flags, is_stream=True)

        def build(pipeline: beam.Pipeline) -> None:
            with ExitStack() as services:
                service = options.expansion_service
                if on_local_flink:
                    service = services.enter_context(kafka.expansion_service())
                repaired, dead_letters = options.input.read(pipeline, service) | repair
                options.output.write(repaired, "Write", service)
                options.dead_letters.write(dead_letters, "WriteDeadLetters", service)

        notify(
            f"Repairing {options.input} into {options.output}. "
            f"Bad rows go to {options.dead_letters}."
        )
        job_id = runner.run(build)
    job = f"the job {job_id}" if job_id else "the job"
    if runner.waits:
        return f"The stream has been drained, and {job} has ended."
    return f"{'Described' if runner.only_describes else 'Submitted'} {job}."


def _check_topics(options: StreamOptions) -> None:
    if len(set(map(str, options.topics))) < 3:
        raise InputError("The input, the output and the dead letters need a topic each.")
    for topic in options.output, options.dead_letters:
        if isinstance(topic, PubSubTopic) and topic.is_subscription:
            raise InputError(f"{topic} is a subscription, and can't be written to. Give its topic.")


def _check_runner(options: StreamOptions, runner: Runner, on_local_flink: bool) -> None:
    if on_local_flink and not all(isinstance(topic, KafkaTopic) for topic in options.topics):
        raise InputError(
            "Only Dataflow can join Kafka and Pub/Sub. Give topics of one kind, or its --runner."
        )
    if on_local_flink and options.state is None:
        raise InputError(
            "Lines that wait for their context must outlast a restart. Give --state a folder."
        )
    if not on_local_flink and options.state is not None:
        raise InputError(
            "--state is for Kafka on this machine. Leave it out: a remote runner keeps the state "
            "itself, and Pub/Sub on this machine has none."
        )
    if runner.is_local and not on_local_flink:
        notify(
            "warning: On this machine Pub/Sub's messages are acknowledged as they are read, so "
            "those in hand are lost when the command ends. To lose none, use Dataflow."
        )
    elif "Flink" in runner.name and not runner.given["checkpointing_interval"]:
        raise InputError(
            "Without checkpoints, a failure loses the lines that wait for their context. "
            "Give --checkpointing_interval, in milliseconds."
        )


def _repair(options: StreamOptions, runner: Runner) -> RepairJson:
    """Refuses a wrong model or cast now, where a worker would fail again and again."""
    cast, columns = read_cast(options.cast), options.columns
    settings = options.settings
    if settings.judge_cache:
        settings = replace(settings, judge_cache=storage.normalised(settings.judge_cache))
    engine = Engine(on_disk(settings), cast, answers=open_cache(settings.judge_cache))
    if settings.judge:
        notify(destination(settings))
    if runner.is_here:
        engine.prepare()
        engine.fingerprint()
    repair = RepairPronouns(
        cast=cast,
        doc_id_column=str(columns.doc_id),
        seq_column=str(columns.seq),
        source_column=columns.source,
        translation_column=columns.translation,
        speaker_column=columns.speaker,
        judge_key_secret=options.key_secret,
        **asdict(options.timing),
        **asdict(settings),
    )
    return RepairJson(repair, columns)


def _with_checked_topics(options: StreamOptions) -> StreamOptions:
    """Refuses topics that can't be used, and finds out which clock the input has."""
    source, *sinks = (topic for topic in options.topics if isinstance(topic, KafkaTopic))
    has_append_time = kafka.check_topics(source, sinks) or source.has_append_time
    if not has_append_time:
        notify(
            f"note: {source.name} has no message.timestamp.type=LogAppendTime, so --max-delay "
            "counts from when a line is read. A long backlog or outage can then cost context."
        )
    return replace(options, input=replace(source, has_append_time=has_append_time))

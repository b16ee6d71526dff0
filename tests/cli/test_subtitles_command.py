import os
import subprocess
import sys
from pathlib import Path

import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.engine import Repairer
from pronoun_repair.engine.judges.cascade.cascade import Cascade

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS
from support.subtitle_files import ass, save, saved, srt, timed, vtt

JAPANESE, ENGLISH, REPAIRED = (srt(timed(texts)) for texts in (SOURCES, TRANSLATIONS, REFERENCES))


@pytest.fixture
def run(tmp_path, monkeypatch, tiny_pack, capsys):
    """Runs the command in a folder that has ja.srt and en.srt. Gives its status and its words."""
    monkeypatch.chdir(tmp_path)
    save("ja.srt", JAPANESE)
    save("en.srt", ENGLISH)

    def run(*flags, files=("ja.srt", "en.srt"), output="out.srt"):
        status = main(["subtitles", *files, "--output", output, "--model", str(tiny_pack), *flags])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("write_source", "source_encoding", "write", "encoding"),
    [
        (ass, "cp932", srt, "cp1252"),
        (srt, "utf-16", vtt, "utf-8-sig"),
        (vtt, "utf-8", ass, "utf-16"),
    ],
)
def test_any_mix_of_formats_and_encodings(run, write_source, source_encoding, write, encoding):
    def file(texts):
        return write(timed([*texts, "That’s Hara’s café."])).replace("\n", "\r\n")

    save("ja.srt", write_source(timed([*SOURCES, "原の店だ。"])), source_encoding)
    save("en.srt", file(TRANSLATIONS), encoding)
    status, said = run()
    assert Path("out.srt").read_bytes() == file(REFERENCES).encode(encoding)
    assert status == 0 and "changed  2 cues, by 2 edits (he to she 2)" in said
    assert "warning" not in said


def test_an_encoding_can_be_named(run):
    save("ja.srt", JAPANESE, "euc-jp")
    assert "ja.srt, line 3" in run("--encoding", "utf-8")[1]
    assert run("--source-encoding", "euc-jp")[0] == 0
    assert saved() == REPAIRED


def test_a_sentence_over_five_cues_agrees_throughout(run):
    def file(texts):
        return vtt([(1, 4, "Hikaru came."), *((5 + n, 6 + n, t) for n, t in enumerate(texts))])

    save("ja.srt", srt([(1, 4, "ヒカルが来た"), (5, 10, "今は大阪に住んで絵を教えている")]))
    save("en.srt", file(["<i>He</i>", "[he sighs] lives", "in Osaka", "and often", "teaches art."]))
    save("cast.csv", "en,ja,pronouns,doc_id\nHikaru,ヒカル,they,en\n")
    run("--cast", "cast.csv")
    assert saved() == file(
        ["<i>They</i>", "[he sighs] live", "in Osaka", "and often", "teach art."]
    )


def test_an_offset_is_found_or_given(run):
    save("ja.srt", srt(timed(SOURCES, 90.5)))
    assert "offset   -90.5 s: the translation's cues come earlier" in run()[1]
    assert saved() == REPAIRED
    status, said = run("--offset", "0")
    assert status == 1 and "Almost nothing pairs" in said and "--offset -90.5" in said
    assert "warning" not in run("--offset", "-90.5")[1]
    assert saved() == REPAIRED


def test_a_long_line_is_flagged(run):
    _, said = run("--max-line-length", str(len(TRANSLATIONS[1])), "--report")
    assert said.count("flagged") == 1 and "flagged  the edit at 0:00:05" in said
    assert "past the limit of 21" in saved("out.report.html")
    assert saved() == REPAIRED


@pytest.mark.parametrize(
    ("files", "output", "flags", "message"),
    [
        (("en.srt", "ja.srt"), "out.srt", [], "swapped"),
        (("en.srt", "en.srt"), "out.srt", [], "not in Japanese"),
        (("ja.srt", "gone.srt"), "out.srt", [], "gone.srt does not exist"),
        ((".", "en.srt"), "out.srt", [], "two files, or two folders"),
        (("ja.srt", "en.srt"), "./en.srt", [], "overwrite the input en.srt"),
        (("ja.srt", "en.srt"), ".", [], "overwrite the input en.srt"),
        (("ja.srt", "en.srt"), "link.srt", [], "overwrite the input ja.srt"),
        (("ja.srt", "en.srt"), "en.srt/out.srt", [], "can't be written"),
        (("ja.srt", "en.srt"), "out.srt", ["--report", "en.srt"], "overwrite the input"),
        (("ja.srt", "en.srt"), "out.srt", ["--report", "out.srt"], "another output"),
        (("ja.srt", "en.srt"), "out.srt", ["--decisions", "ja.srt"], "not a decisions file"),
        ((".", "."), ".", [], "a folder of inputs"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(run, files, output, flags, message):
    Path("link.srt").symlink_to("ja.srt")
    status, said = run(*flags, files=files, output=output)
    assert status == 1 and message in said
    assert sorted(path.name for path in Path().iterdir()) == ["en.srt", "ja.srt", "link.srt"]
    assert (saved("ja.srt"), saved("en.srt")) == (JAPANESE, ENGLISH)


def test_a_season_loads_the_model_once_and_outlasts_a_bad_file(run, monkeypatch):
    loads, load = [], Cascade.load
    monkeypatch.setattr(Cascade, "load", lambda *given: loads.append(given) or load(*given))
    for number in 1, 2, 3:
        save(f"ja/第{number}話.ass", ass(timed(SOURCES)))
    for number in 1, 2, 3, 4:
        save(f"en/Show S01E0{number}.srt", "not subtitles" if number == 2 else ENGLISH)
    status, said = run("--report", files=("ja", "en"), output="en/out")
    assert status == 1 and len(loads) == 1
    assert "error: en/Show S01E02.srt has no timed cues" in said
    assert "source of en/Show S01E04.srt, which is left out" in said
    written = sorted(path.name for path in Path("en/out").iterdir())
    assert written == [".pronoun-repair", "Show S01E01.srt", "Show S01E03.srt", "_report.html"]
    assert saved("en/out/Show S01E03.srt") == REPAIRED


@pytest.mark.parametrize("output", ["new/", "new/deeper/."])
def test_an_output_that_ends_like_a_folder_is_one(run, output):
    assert run("--report", output=output)[0] == 0
    assert saved(f"{output}/en.srt") == REPAIRED and Path(output, "en.report.html").is_file()


def test_a_flag_may_come_between_the_two_files(run):
    assert run(files=("ja.srt", "--offset=0", "en.srt"))[0] == 0
    assert saved() == REPAIRED


@pytest.mark.parametrize(("given", "output"), [("both/1.srt", "out/1.srt"), ("both", "out")])
def test_a_bilingual_file_needs_no_other(run, given, output):
    def file(texts):
        return srt(timed(map("\n".join, zip(SOURCES, texts, strict=True))))

    save("both/1.srt", file(TRANSLATIONS))
    assert run(files=[given], output=output)[0] == 0
    assert saved("out/1.srt") == file(REFERENCES)
    save("out/1.srt", corrected := file(REFERENCES).replace("highly", "much"))
    assert run(files=[given], output=output)[0] == 0
    assert saved("out/1.srt") == corrected


@pytest.mark.slow
def test_a_season_is_written_though_nobody_reads_the_summary(run, tiny_pack):
    for number in 1, 2, 3:
        save(f"ja/{number}.srt", JAPANESE)
        save(f"en/{number}.srt", ENGLISH)
    reader, writer = os.pipe()
    os.close(reader)
    program = Path(sys.executable).with_name("pronoun-repair")
    command = [program, "subtitles", "ja", "en", "--output", "out", "--model", tiny_pack]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert [saved(f"out/{number}.srt") for number in (1, 2, 3)] == [REPAIRED] * 3


def test_it_starts_without_beam(run, tiny_pack):
    script = (
        "import sys; from pronoun_repair.beam_pipeline.cli import main; main(sys.argv[1:]);"
        "assert 'apache_beam' not in sys.modules"
    )
    save("en.srt", srt(timed(["One.", "Two.", "Three.", "Four.", "Five."])))
    flags = ["ja.srt", "en.srt", "--output", "out.srt", "--model", tiny_pack]
    subprocess.run([sys.executable, "-c", script, "subtitles", *flags], check=True)
    assert saved() == saved("en.srt")


def test_subtitle_text_in_a_table_is_judged_like_clean_text(tiny_pack):
    def marked(text):
        return f"{{\\an8}}HIS SON: [he sighs] <i>{text}</i>"

    repairer = Repairer(tiny_pack)
    sources = ["（息子）" + source.replace("京都", "京都（きょうと）") for source in SOURCES]
    clean = repairer.repair(SOURCES, TRANSLATIONS, ["息子"] * len(SOURCES))
    results = repairer.repair(sources, [marked(text) for text in TRANSLATIONS])
    assert [result.repaired for result in results] == [marked(text) for text in REFERENCES]
    assert [(r.slots, [e.confidence for e in r.edits]) for r in results] == [
        (r.slots, pytest.approx([e.confidence for e in r.edits])) for r in clean
    ]

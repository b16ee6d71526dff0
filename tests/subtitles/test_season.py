from pathlib import Path

import pytest

from pronoun_repair.subtitles.season import document_id, match_files


@pytest.mark.parametrize(
    "pairs",
    [
        {"en/pilot.en-US.srt": "ja/pilot.ja.vtt", "en/finale.srt": "ja/Finale.ass"},
        {"x/ep1.en.srt": "x/ep1.ja.srt", "x/ep10.en.srt": "x/ep10.ja.srt"},
        {"en/Show.S01E01.x264.srt": "ja/1x01.srt", "en/Show.S02E01.x264.srt": "ja/2x01.srt"},
        {"en/[G] Unit 86 - 02v2 [1920x1080][E12F00AA].ass": "ja/部隊 ０２.srt"},
        {"en/Season 1/01.srt": "ja/s1/第1話.srt", "en/Season 2/01.srt": "ja/s2/第1話.srt"},
        {"en/1.srt": "ja/1.srt", "en/1.vtt": "ja/1.srt"},
        {"en/1.srt": "ja/1.srt", "en/1.vtt": "ja/1.vtt"},
        {"en/S02E01.srt": None, "en/S01E02.srt": "ja/S01E02.srt", None: "ja/S01E01.srt"},
        # Flags and tools.
        {
            f"x/Film (2020).{tags}.srt": "x/Film (2020).ja[cc].srt"
            for tags in ("en", "en.sdh", "sdh.en", "en.forced", "en.hi", "eng.default.2")
        },
        {"x/Talk [aB3].en.vtt": "x/Talk [aB3].ja-orig.vtt", None: "x/Talk [aB3].fr.vtt"},
        {"x/Film.en.srt": "x/Film.ja.sdh.srt", None: "x/Film.ja.forced.srt"},
        {"x/Film.subgen.large-v3.eng.srt": "x/Film.Netflix.ja[cc].srt"},
        {"x/Film.sometool.en.srt": "x/Film.ja.srt", "x/Film.2.en.srt": None},
        {"x/Film.srt": "x/Film.ja.srt"},
        {"x/Film.ja.en.srt": "x/Film.ja.srt"},
        {"x/1.srt": "x/1.Jpn.srt", "x/2.en.synced.srt": "x/2.ja.whisperx.srt", None: "x/2.srt"},
        # Numbers that are not the episode's.
        {"en/Show 03 (BD 1080p FLAC 2.0).ass": "ja/第3話.srt", None: "ja/第2話.srt"},
        {"en/Show.03.1080p.AAC.5.1.H.264.10-bit.srt": "ja/第3話.srt", None: "ja/第1話.srt"},
        {"en/Show - 01 - The 3 Sisters.srt": "ja/第1話.srt", None: "ja/第3話.srt"},
        {"en/Show - 01 - The 3 Sisters.srt": None, None: "ja/第3話.srt"},
        {"en/Show - OVA - The 3 Sisters.srt": None, "en/Show - 03.srt": "ja/第3話.srt"},
        {"en/Show - 12 - The #1 Fan.srt": "ja/第十二話.srt", None: "ja/第一話.srt"},
        {"en/Show - 12 Angry Men.srt": "ja/第12話.srt"},
        {"en/Show 10 Room 12.srt": "ja/10.srt", "en/Show 12 Home.srt": "ja/12.srt"},
        {"en/Unit 86 11.srt": "ja/部隊86 11.srt", "en/Unit 86 12.srt": "ja/部隊86 12.srt"},
        {"en/Show 10 Room 12.srt": None, None: "ja/12.srt"},
        {"en/Show - 01.srt": "ja/番組 #01 3回目のキス.srt", "en/Show - 03.srt": None},
        {"en/Show - OVA 2.srt": None, "en/Show - 02.srt": "ja/第2話.srt"},
        {"en/Show - 1003.srt": "ja/第1003話.srt", "en/Show - 2020.srt": None},
        {"en/S01E03.srt": None, "en/Show 2nd Season - 03.srt": "ja/第2期 第3話.srt"},
        # Other source languages.
        {"x/ep1.en.srt": "x/ep1.zh-Hans.srt", "x/ep2.en.srt": "x/ep2.kor.srt"},
        {"en/E03.srt": "ja/2分之1 第3集.chs.ass", "en/E04.srt": "ja/1박 4화.ko.srt"},
        *(
            {"x/ep1.en.srt": f"x/ep1{tag}.srt", None: "x/ep1.fr.srt"}
            for tag in (
                ".zh",
                ".chs",
                ".zh_TW",
                ".sc",
                "[CHT]",
                ".简体",
                ".ko-KR",
                ".Kor",
                ".한국어",
            )
        ),
        {"en/S02E03.srt": "ja/第二季 第3集.srt", "en/S01E03.srt": "ja/시즌1 3화.srt"},
        # Bilingual files.
        {"x/1.srt": "x/1.srt", "x/2.srt": "x/2.srt"},
        {"x/1.简英.ass": "x/1.简英.ass", "x/2.ko.en.srt": "x/2.ko.en.srt"},
        {"x/1.chs&eng.ass": "x/1.chs&eng.ass", "x/2.en.srt": "x/2.ja.srt"},
    ],
)
def test_files_pair_by_name_or_episode(tmp_path, monkeypatch, pairs):
    monkeypatch.chdir(tmp_path)
    for name in filter(None, [*pairs, *pairs.values(), "en/._1.srt", "en/1.txt"]):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    folders = ("x", "x") if Path("x").exists() else ("ja", "en")
    found, _ = match_files(*map(Path, folders), Path("out"))
    assert found == {Path(ours): theirs and Path(theirs) for ours, theirs in pairs.items() if ours}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ep01.en.srt", "ep01"),
        ("ep01_eng.srt", "ep01"),
        ("ep01 [English].srt", "ep01"),
        ("ep01.sdh.en-US.srt", "ep01"),
        ("ep01.ja[cc].srt", "ep01"),
        ("Oshi.no.Ko.en.srt", "Oshi.no.Ko"),
        ("Tai Chi.srt", "Tai Chi"),
        ("Say hi.en.srt", "Say hi"),
        ("en.srt", "en"),
    ],
)
def test_a_document_is_named_without_its_tags(name, expected):
    assert document_id(Path(name)) == expected

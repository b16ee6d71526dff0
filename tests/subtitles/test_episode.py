import random

import pytest

from pronoun_repair.schemas.errors import InputError
from pronoun_repair.subtitles.episode import Options, read_episode

from support.subtitle_files import ass, srt, timed

SCENE = [
    ("おはよう", "Morning."),
    ("昨日の夜は どこに泊まったの？", "Where did you stay last night?"),
    ("駅前のホテルの 302号室だよ", "In room 302 of the hotel by the station."),
    ("一人で？", "Alone?"),
    ("彼女も一緒に来るはずだったけど 急に仕事が入った", "She was to come too, but work came up."),
    ("ひどい！", "How awful!"),
    ("私なら 何があっても約束は守るけどね", "I would keep a promise, whatever happened."),
    ("そうかな", "I wonder."),
    ("明日の会議は何時から？", "When does the meeting start tomorrow?"),
    ("10時だ", "At 10."),
    (
        "彼は資料を全部 USBに入れて持ってくるそうだ",
        "He says he'll bring all the papers on a USB stick.",
    ),
    ("助かる", "Good."),
]
SOURCES, TEXTS = map(list, zip(*SCENE, strict=True))


@pytest.fixture
def read(tmp_path):
    """Reads one file's text as a bilingual file, or two as a pair."""

    def read(*texts, **options):
        paths = [tmp_path / f"{number}.srt" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return read_episode(paths[0], paths[-1], Options(**options))

    return read


def pairs(episode):
    return [(line.source, line.translation) for line in episode.lines]


def uneven(texts, seed=0):
    rng, cues, at = random.Random(seed), [], 1
    for text in texts:
        cues.append((at, at + rng.uniform(1, 4), text))
        at = cues[-1][1] + rng.choice([0.1, 0.5, 3])
    return cues


def test_an_ordinary_pair_draws_no_remark(read):
    episode = read(srt(uneven(SOURCES * 5)), srt(uneven(TEXTS * 5)))
    assert (episode.warning, episode.remarks) == (None, [])
    assert all(line.source for line in episode.lines)
    assert [(s.cue, s.end > s.start) for s in episode.sentences[:2]] == [(1, True), (2, True)]


@pytest.mark.parametrize(
    "texts",
    [
        ["Good", "morning.", *TEXTS[1:-1]],
        [f"{TEXTS[0]} {TEXTS[1]}", *TEXTS[2:], "Bye."],
        [*TEXTS[2:], "Bye.", "See you."],
    ],
)
def test_text_that_has_slipped_is_left_alone_with_a_warning(read, texts):
    episode = read(srt(timed(SOURCES)), srt(timed(texts)))
    assert not any(line.source for line in episode.lines)
    assert "slipped against its timing, from 0:00:01 to 0:00:48" in episode.warning
    assert episode.remarks == [("slipped", "12 cues whose text seems to belong to another")]


def test_a_slip_in_part_of_a_file_leaves_the_rest_paired(read):
    order = random.Random(1).choices(range(12), k=120)
    sources, texts = [SOURCES[n] for n in order], [TEXTS[n] for n in order]
    texts = [*texts[:40], *texts[41:70], "Well.", *texts[70:]]
    lines = read(srt(timed(sources)), srt(timed(texts))).lines
    unpaired = {n for n, line in enumerate(lines) if not line.source}
    assert set(range(40, 70)) <= unpaired <= set(range(36, 74))


def shuffled(seed, count=80):
    return map(list, zip(*random.Random(seed).choices(SCENE, k=count), strict=True))


def test_text_that_has_slipped_far_is_left_alone_too(read):
    sources, texts = shuffled(2)
    episode = read(srt(uneven(sources)), srt(uneven(texts[20:] + texts[:20])))
    assert not any(line.source for line in episode.lines) and "slipped" in episode.warning


def steady(texts, seed, wobble=0):
    """Cues so alike in length that their times fit those of any other such file."""
    rng, noise, cues, at = random.Random(seed), random.Random(0), [], 3
    for text in texts:
        end = at + rng.uniform(2.4, 3.2)
        start = at + noise.uniform(-wobble, wobble)
        cues.append((start, max(end + noise.uniform(-wobble, wobble), start + 0.5), text))
        at = end + rng.uniform(0.3, 0.7)
    return cues


def test_the_text_shows_another_episode_whose_times_happen_to_fit(read):
    (sources, _), (_, texts) = shuffled(3), shuffled(4)
    files = srt(steady(sources, 1)), srt(steady(texts, 2))
    with pytest.raises(InputError, match="Almost nothing pairs"):
        read(*files)


def test_the_text_confirms_times_that_are_too_loose_to_tell(read):
    sources, texts = shuffled(5, 300)
    episode = read(srt(steady(sources, 1)), srt(steady(texts, 1, wobble=1.6)))
    assert not any(episode.pairing.alignment.links)
    assert sum(n in links for n, links in enumerate(episode.pairing.links)) > 270
    assert episode.warning is None


@pytest.mark.parametrize(
    "sources",
    [
        "我在等 你没来 他走了 她来了 我们吃 他们留 你点了 我喝茶 她喝水 他付钱".split(),
        "나는 기다려,너는 안 와,그는 갔어,그녀는 왔어,우리는 먹어,그들은 남아,네가 시켜,"
        "나는 마셔,그녀는 마셔,그가 냈어".split(","),
    ],
)
def test_chinese_and_korean_pronouns_show_a_slip(read, sources):
    texts = [f"{word} did." for word in "I You He She We They You I She He".split()]
    assert read(srt(timed(sources)), srt(timed(texts)), language=None).warning is None
    late = srt(timed(["So.", *texts[:-1]]))
    assert "slipped" in read(srt(timed(sources)), late, language=None).warning


def test_a_frame_rate_is_reported(read):
    cues = [(start * 24 / 25, end * 24 / 25, text) for start, end, text in uneven(TEXTS * 9)]
    episode = read(srt(uneven(SOURCES * 9)), srt(cues))
    assert ("speed", "the translation is timed for 25 fps, the source for 24") in episode.remarks
    assert episode.warning is None


@pytest.mark.parametrize(
    ("source", "options", "cure"),
    [
        (uneven(SOURCES * 9, seed=1), {}, "Check that both are for the same episode"),
        (uneven(SOURCES * 9), {"offset": 900}, "They fit better with --offset 0"),
        (timed(["（ドアの音）"]), {}, "the source has no cue with speech"),
    ],
)
def test_it_is_an_error_if_almost_nothing_pairs(read, source, options, cure):
    with pytest.raises(InputError, match=f"Almost nothing pairs between .*1.srt and .*{cure}"):
        read(srt(source), srt(uneven(TEXTS * 9)), **options)


def test_a_source_that_stops_halfway_is_a_warning(read):
    episode = read(srt(uneven(SOURCES * 2)), srt(uneven(TEXTS * 4)))
    assert "Poor overlap" in episode.warning
    assert episode.remarks == [("unpaired", "24 cues that no source cue fits")]


BILINGUAL = [
    ("京都で生まれた", "きょうとで うまれた", "Kyōto de umareta", "He was born in Kyoto."),
    ("テニスが\n好きだ", "てにすが\nすきだ", "Tenisu ga suki da", "He likes\ntennis."),
    ("そうだね", "そうだね", "Sou da ne", "I see."),
    ("私は家へ", "わたしわ いええ", "Watashi wa ie e", "I go home."),
    ("CDに愛と書いた", "しーでぃーに あいと かいた", "Ai to kaita", "He wrote 愛 on a CD."),
]
EXPECTED = [(row[0].replace("\n", "") + "。", row[3]) for row in BILINGUAL]


@pytest.mark.parametrize("write", [srt, ass])
@pytest.mark.parametrize("order", [(0, 3), (3, 0), (0, 1, 3), (1, 0, 3), (0, 2, 3), (0, 1, 2, 3)])
def test_a_bilingual_file_works_by_itself_and_on_either_side(read, write, order):
    both = write(timed(["\n".join(row[n] for n in order) for row in BILINGUAL]))
    source, english = (srt(timed([row[n] for row in BILINGUAL])) for n in (0, 3))
    for files in [both], [both, both], [source, both], [both, english]:
        assert pairs(read(*files)) == EXPECTED


def test_a_bilingual_file_may_have_an_event_for_each_language(read):
    source, english = (timed([row[n] for row in BILINGUAL], n / 10) for n in (0, 3))
    assert pairs(read(ass(source + english))) == EXPECTED


def test_overlapping_bilingual_cues_keep_their_own_source(read):
    file = srt([(1, 5, "行く\nI go."), (2, 5, "待って！ 帰るの？\nWait.")])
    assert [line.source for line in read(file).lines] == ["行く。", "待って！ 帰るの？"]


def test_a_source_row_may_be_mostly_in_latin_letters(read):
    file = srt(timed(["行く\nI go.", "The Long Way Home だよ\nHe means the film."]))
    assert pairs(read(file))[1] == ("The Long Way Home だよ。", "He means the film.")


def test_a_row_of_pinyin_is_not_english(read):
    file = srt(timed(["他喝茶\nTā hē chá\nHe drinks tea.", "你呢\nnǐ ne\nAnd you?"]))
    assert pairs(read(file, language=None)) == [("他喝茶", "He drinks tea."), ("你呢", "And you?")]


def test_chinese_turns_need_no_stop_between_them(read):
    files = srt(timed(["-你去吗 -我去", "北京 - 上海"])), srt(timed(["- Going?\n- I am.", "A."]))
    sources = [line.source for line in read(*files, language=None).lines]
    assert sources == ["你去吗", "我去", "北京 - 上海"]


def test_a_second_row_of_kana_is_speech_in_an_ordinary_file(read):
    source = srt(timed(["東京\nいくよ", "雨が\nふる", "家に\n帰る"]))
    assert read(source, srt(timed(["A.", "B.", "C."]))).lines[0].source == "東京 いくよ。"


@pytest.mark.parametrize(("texts", "lacking"), [(SOURCES, "English"), (TEXTS, "Japanese")])
def test_a_file_in_one_language_is_not_enough(read, texts, lacking):
    with pytest.raises(InputError, match=f"is not in {lacking}.*Otherwise give two"):
        read(srt(timed(texts)))


OTHERS = [
    ("Chinese", "（小明）你们好\n我回来了（笑声）", "你们好，我回来了", "小明"),
    ("Korean", "(민수) 나 왔어\n[한숨]", "나 왔어", "민수"),
    ("Chinese", "[门铃响] 他说：回来了", "他说：回来了", None),
    ("Chinese", "（小明的心声）这样吧", "这样吧", "小明"),
    ("Korean", "[문이 열린다] 나 왔어", "나 왔어", None),
    ("Korean", "[린다] [웃으며] 나 왔어", "나 왔어", "린다"),
    ("Korean", "(민수의 목소리) 나 왔어", "나 왔어", "민수"),
    ("Korean", "김 과장: 나 왔어", "나 왔어", "김 과장"),
    ("Korean", "민수: 나\n왔어", "나 왔어", "민수"),
]


@pytest.mark.parametrize("language", [None, "ja"])
@pytest.mark.parametrize(("name", "cue", "source", "speaker"), OTHERS)
def test_chinese_and_korean_are_read_like_japanese(read, language, name, cue, source, speaker):
    theirs, ours = srt(timed([cue])), srt(timed(["I'm back."]))
    for files in [theirs, ours], [srt(timed([f"{cue}\nI'm back."]))]:
        [line] = read(*files, language=language).lines
        assert (line.source, line.translation, line.speaker) == (source, "I'm back.", speaker)
    with pytest.raises(InputError, match=f"is in {name}, so the files seem to be swapped"):
        read(ours, theirs, language=language)


def test_the_source_is_checked_only_where_its_script_is_known(read):
    files = srt(timed(["Ich bin da."])), srt(timed(["I'm back."]))
    assert pairs(read(*files, language="de")) == [("Ich bin da.", "I'm back.")]
    with pytest.raises(InputError, match="is not in Japanese, Chinese or Korean"):
        read(*files, language=None)

"""What a fine-tuned second encoder reads."""

import random

import pytest
from tokenizers import Tokenizer

from pronoun_repair.engine.judges.classifiers.passage_prompts import PassagePrompter
from pronoun_repair.engine.judges.classifiers.prompts import MAX_TOKENS
from pronoun_repair.engine.judges.windows import Text, Window
from pronoun_repair.engine.packs.encoders import ensure_encoder
from pronoun_repair.schemas.pack import Encoder

from support.corpus import SOURCES, TRANSLATIONS

LINES = list(map(Text, SOURCES, TRANSLATIONS))


@pytest.fixture(scope="module")
def prompter(roberta):
    return PassagePrompter(roberta)


def window(before, line, after):
    return Window(line, tuple(before), tuple(after), left_context=6, right_context=2)


def test_the_translators_choice_is_hidden_in_every_line(prompter):
    def prompt(earlier, own, later):
        before, line, after = (
            Text("京都にいる。", f"{p} in Kyoto.") for p in (earlier, own, later)
        )
        return prompter.prompt(window([before], line, [after]))

    assert prompt("He is", "She is", "It is") == prompt("I am", "You are", "We are")


def test_the_source_of_earlier_lines_is_read(prompter):
    one, other = ([Text(source, "Yes.")] for source in SOURCES[:2])
    assert prompter.prompt(window(one, LINES[2], [])) != prompter.prompt(
        window(other, LINES[2], [])
    )


@pytest.mark.slow
def test_latin_speakers_count_by_their_turns_and_japanese_ones_by_name():
    prompter = PassagePrompter(ensure_encoder(Encoder(name="FacebookAI/xlm-roberta-base")))

    def passage(*speakers):
        return prompter.passage([Text("行った。", "I went.", speaker) for speaker in speakers])

    assert passage("operator", "customer") == passage("S2", "S1") != passage("S1", "S1")
    assert passage("田中", "佐藤") != passage("佐藤", "田中")


def test_the_masks_are_those_of_the_line_itself_and_the_prompt_fits(prompter, roberta):
    tokens, rng = Tokenizer.from_file(str(roberta / "tokenizer.json")), random.Random(0)
    mask, end = map(tokens.token_to_id, ("<mask>", "</s>"))

    def line():
        one, times = rng.choice(LINES), rng.choice([1, 1, 1, 2, 9, 30])
        return Text(one.source * times, " ".join([one.translation] * times))

    fitted = 0
    for _ in range(200):
        own, before, after = line(), *([line() for _ in range(rng.randrange(8))] for _ in "ba")
        prompt, alone = prompter.prompt(window(before, own, after)), prompter.passage([own])
        assert (prompt is None) == (len(alone.ids) > MAX_TOKENS)
        if prompt and own.slots:
            fitted += 1
            assert len(prompt.ids) <= MAX_TOKENS
            assert [prompt.ids[at] for at in prompt.masks] == [mask] * len(own.slots)
            start = prompt.masks[0] - alone.masks[0] + 1
            assert prompt.ids[start : prompt.ids.index(end, start) + 1] == alone.ids[1:]
    assert fitted > 100

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.engine.judges.classifiers.batching import batches
from pronoun_repair.engine.judges.classifiers.features import slot_features
from pronoun_repair.engine.judges.classifiers.prompts import MAX_TOKENS, Prompter
from pronoun_repair.engine.judges.masking import SLOT, VERB, masked
from pronoun_repair.engine.judges.windows import Text, Window, cut_windows
from pronoun_repair.engine.slots import find_slots
from pronoun_repair.schemas.records import Excerpt, Line

PIECES = ["he", "I", "it", "YOU", "'s", " is", "n't", " ", '"', "<i>", ">", "<", "{\\", "}", SLOT]
ENGLISH = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She gave him her book.", ["She subject", "him object", "her determiner"]),
        ("It suits you.", ["It subject", "you object"]),
        ('He said, "I know."', ["He subject", "I subject quoted"]),
        ('I know," he said.', ["I subject quoted", "he subject"]),
        ("<i>We</i> left.", ["We subject"]),
        ("Thank you. The US won World War I with IT.", []),
        ("King Charles I is the heir of King James I.", []),
        ("In Kyoto I was ill.", ["I subject"]),
        ("See example.com/it, i.e. the he-goat.", []),
    ],
)
def test_slots(text, expected):
    found = [f"{text[s.start : s.end]} {s.role}{' quoted' * s.quoted}" for s in find_slots(text)]
    assert found == expected


@pytest.mark.parametrize(
    "versions",
    [
        ["I'm late.", "He is late.", "They’re late.", "HE'S LATE."],
        ["Doesn't she know?", "Don't you know?"],
        ["He often studies here.", "We often study here."],
        ["She watches her dog.", "I watch my dog.", "<i>It</i> watches its dog."],
    ],
)
def test_masking_hides_what_agreement_would_tell(versions):
    assert len({masked(text).lower() for text in versions}) == 1


def test_masking_keeps_negation():
    assert masked("He wasn't there.") == f"{SLOT} {VERB} not there."


def test_only_lines_with_a_slot_get_a_window():
    lines = [Line("a", "One."), Line(None, "He is."), Line("b", "Two."), Line("c", "He left.")]
    windows = cut_windows(Excerpt([*lines, Line("d", "Three."), Line("e", "Four.")]), 1, 1)
    assert list(windows) == [3]
    assert [t.translation for t in windows[3].left + windows[3].right] == ["Two.", "Three."]


def test_overflow_drops_the_farthest_context_and_never_the_line(roberta):
    prompter = Prompter(roberta)
    line = Text("京都で生まれた。", "He was born in Kyoto. " * 10)
    alone = prompter.prompt(Window(line))
    far, near = Text("", "Nara " * 400), Text("", "Osaka " * 400)
    full = prompter.prompt(Window(line, (far, near), (near, far), (), 16, 16))
    assert len(full.ids) == MAX_TOKENS
    assert len(full.masks) == 10
    assert full.ids[full.masks[0] : full.masks[-1]] == alone.ids[alone.masks[0] : alone.masks[-1]]
    assert prompter.prompt(Window(Text("Nara", "I"))).ids[1] not in full.ids
    assert prompter.prompt(Window(Text("京 " * 600, "He left."))) is None


@settings(max_examples=300, derandomize=True, deadline=None)
@given(text=ENGLISH)
def test_every_slot_gets_one_mask_and_one_row_of_features(roberta, text):
    window = Window(Text("<mask>", text))
    assert masked(text).count(SLOT) == len(slot_features(window)) == len(find_slots(text))
    assert len(Prompter(roberta).prompt(window).masks) == len(find_slots(text))


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.integers(1, 60)), st.integers(1, 200))
def test_batches_are_sorted_complete_and_within_the_budget(lengths, budget):
    groups = list(batches(lengths, budget))
    order = [index for group in groups for index in group]
    assert sorted(order) == list(range(len(lengths)))
    assert [lengths[index] for index in order] == sorted(lengths)
    assert all(len(g) == 1 or len(g) * lengths[g[-1]] <= budget for g in groups)

import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pronoun_repair.schemas.errors import InputError
from pronoun_repair.training.lm.build import build_lm

kenlm = pytest.importorskip("kenlm")


def probability(model, history, word):
    *_, (score, _, _) = model.full_scores(f"{history} {word}", eos=False)
    return 10**score


def entries(path):
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return {row[1] for row in rows if len(row) > 1}


def zipf_text(seed, lines):
    """Each word depends on the one before it."""
    rng = random.Random(seed)
    weights = [1 / rank**1.5 for rank in range(1, 61)]
    for _ in range(lines):
        words = [0]
        for step in rng.choices(range(60), weights, k=rng.randint(1, 8)):
            words.append((7 * words[-1] + step + 1) % 60)
        yield " ".join(f"w{word}" for word in words[1:])


def assert_normalised(path):
    model = kenlm.Model(str(path))
    ngrams = entries(path)
    words = [ngram for ngram in ngrams if " " not in ngram and ngram != "<s>"]
    for ngram in ["unseen history", *sorted(ngrams)[:400]]:
        history = ngram.removeprefix("<s>")
        total = sum(probability(model, history, word) for word in words)
        assert total == pytest.approx(1, abs=1e-3), history


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    lines=st.lists(st.lists(st.sampled_from(["he", "a", "b", "."]), min_size=1), min_size=1),
    order=st.integers(2, 6),
    smoothing=st.sampled_from(["kneser-ney", "laplace"]),
    min_word_count=st.integers(1, 3),
    max_ngrams=st.none() | st.integers(1, 20),
)
@example(lines=[["a"]], order=6, smoothing="kneser-ney", min_word_count=2, max_ngrams=1)
def test_tiny_corpora_give_distributions(tmp_path_factory, lines, **options):
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    build_lm(map(" ".join, lines), path, **options)
    assert_normalised(path)


@pytest.mark.parametrize("smoothing", ["kneser-ney", "laplace"])
def test_a_pruned_model_is_complete_and_normalised(tmp_path, smoothing):
    path = tmp_path / "lm.arpa"
    summary = build_lm(zipf_text(0, 1000), path, smoothing=smoothing, max_ngrams=300)
    assert sum(summary.ngrams[1:]) == 300
    assert_normalised(path)
    ngrams = {tuple(ngram.split()) for ngram in entries(path)}
    assert all({ngram[1:], ngram[:-1]} <= ngrams for ngram in ngrams if len(ngram) > 1)


def test_laplace_adds_one_to_every_count(tmp_path):
    build_lm(["a b c", "a b a", "b"], tmp_path / "lm.arpa", order=3, smoothing="laplace")
    model = kenlm.Model(str(tmp_path / "lm.arpa"))
    size = len(["a", "b", "c", "</s>", "<unk>"])
    for history, word, expected in [
        ("", "a", (2 + 1) / (3 + size)),
        ("a b", "c", (1 + 1) / (2 + size)),
        ("a b", "b", 1 / (2 + size)),
        ("c a", "b", 1 / size),
    ]:
        assert probability(model, history, word) == pytest.approx(expected, rel=1e-3)


def test_kneser_ney_equals_a_calculation_by_hand(tmp_path):
    build_lm(["a"] * 4 + ["b"] * 3 + ["c"] * 2 + ["d"], tmp_path / "lm.arpa", order=2)
    model = kenlm.Model(str(tmp_path / "lm.arpa"))
    # Two bigrams have each count from 1 to 4, so the discounts are 1/3, 1 and 5/3.
    backoff = (1 / 3 + 1 + 2 * 5 / 3) / 10
    # "a" follows one word and </s> four, of 8 in all. Too few to estimate from: 0.5 and 1.5.
    unigram = (1 - 0.5) / 8 + (4 * 0.5 + 1.5) / 8 / 6
    expected = (4 - 5 / 3) / 10 + backoff * unigram
    assert probability(model, "", "a") == pytest.approx(expected, rel=1e-3)


def test_held_out_text_is_likelier_with_more_ngrams(tmp_path):
    scores = []
    for limit in (10, 100, 500):
        build_lm(zipf_text(0, 1000), tmp_path / "lm.arpa", order=3, max_ngrams=limit)
        scores.append(sum(map(kenlm.Model(str(tmp_path / "lm.arpa")).score, zipf_text(1, 200))))
    assert scores[0] < scores[1] < scores[2]


def test_the_file_depends_on_neither_line_order_nor_name(tmp_path):
    lines = list(zipf_text(0, 200))
    build_lm(lines, tmp_path / "a.arpa.gz", max_ngrams=200)
    build_lm(reversed(lines), tmp_path / "b.arpa.gz", max_ngrams=200)
    assert (tmp_path / "a.arpa.gz").read_bytes() == (tmp_path / "b.arpa.gz").read_bytes()


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["", " <i></i> "], {}, "no words"),
        (["a"], {"order": 7}, "order is 7"),
        (["a"], {"max_ngrams": 0}, "max_ngrams is 0"),
        (["a"], {"smoothing": "good-turing"}, "kneser-ney or laplace"),
    ],
)
def test_a_refusal_leaves_the_old_model(tmp_path, lines, options, message):
    path = tmp_path / "lm.arpa"
    path.write_text("old")
    with pytest.raises(InputError, match=message):
        build_lm(lines, path, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]

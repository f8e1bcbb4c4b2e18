"""TextClassifier. The sample sentences are model-written."""

import copy
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rule90 as r9
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from tools import rule90

# For each language, a text to learn and one to label.
SAMPLES = {
    "en": ("The children walk to school when the weather is good.", "the weather at school"),
    "de": ("Die Kinder gehen zu Fuß zur Schule, wenn es schön ist.", "zu Fuß ist es schön"),
    "ru": ("Дети идут в школу пешком, когда погода хорошая.", "хорошая погода, идут дети"),
    "uk": ("Діти йдуть до школи пішки, коли погода гарна.", "гарна погода, йдуть діти"),
    "ar": ("يمشي الأطفال إلى المدرسة عندما يكون الطقس جميلا.", "الطقس في المدرسة"),
    "hi": ("मौसम अच्छा होने पर बच्चे पैदल स्कूल जाते हैं।", "बच्चे स्कूल में हैं"),
    "zh": ("天气好的时候，孩子们走路去学校。", "学校的孩子们"),  # noqa: RUF001
    "ja": ("天気がいいとき、子どもたちは歩いて学校へ行きます。", "子どもが行きます"),
    "ko": ("날씨가 좋으면 아이들은 걸어서 학교에 갑니다.", "학교 날씨"),
}
FORMAT_1 = Path(__file__).parents[2] / "tests/fixtures/text-training.r9"
LABELS = list(SAMPLES)
TEXTS, QUERIES = (list(each) for each in zip(*SAMPLES.values(), strict=True))


@pytest.fixture(scope="module")
def model():
    return r9.TextClassifier().fit(TEXTS, LABELS)


def test_every_script_is_told_apart(model):
    for keep in ("training", "prediction", "one_bit"):
        assert model.shrink(keep).predict(QUERIES).tolist() == LABELS


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def plain_signs(gram, seed, dim):
    """An n-gram's vector, as the manual defines it."""
    ring = np.zeros(61, dtype=int)
    for age, character in enumerate(reversed(gram)):
        word = mix((mix(seed) + (ord(character) + 1) * 0x9E3779B97F4A7C15) % 2**64)
        ring ^= np.roll([word >> cell & 1 for cell in range(61)], age)
    rows = [ring]
    while 61 * len(rows) < dim:
        rows.append(np.roll(rows[-1], 1) ^ np.roll(rows[-1], -1))
    return 1 - 2 * np.concatenate(rows)[:dim]


def test_a_prototype_is_the_sign_of_the_weighted_ngrams():
    text, dim = "the cat and the hat and the bat " * 9 + "да", 1001
    counts = Counter(f" {text} "[at : at + 4] for at in range(len(text) - 1))
    curve = np.log1p(np.array(list(counts.values())) / counts.total() / 64e-6)
    sums = np.round(63 * curve / curve.max()) @ [plain_signs(gram, 5, dim) for gram in counts]
    model = r9.TextClassifier(dim=dim, seed=5).fit([text], ["only"])
    assert np.array_equal(model.prototypes_[0].to_bits(), sums < 0)


@pytest.mark.parametrize("keep", ["prediction", "one_bit"])
def test_scores_are_in_standard_deviations(keep):
    rng = np.random.default_rng(0)
    # Few letters give a prototype heavy tails.
    model = r9.TextClassifier().fit(["".join(rng.choice(list("abcdef"), 9000))], [0]).shrink(keep)
    letters = [chr(code) for code in range(0x1200, 0x1248)]
    scores = model.decision_function(["".join(rng.choice(letters, 50)) for _ in range(2000)])
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.1)


def test_nothing_to_go_on_gets_no_label(model):
    texts = ["", " \n", "a", "12345", "🙂🙂🙂", "καλημέρα κόσμε " * 5000, None, np.nan]
    assert model.predict(texts).tolist() == [None] * len(texts)
    assert model.score(["", QUERIES[0]], ["en", "en"]) == 0.5
    assert r9.TextClassifier(min_score=None).fit(TEXTS, LABELS).predict(texts).dtype.kind == "U"
    assert r9.TextClassifier(n=1).fit(["a", "🙂"], [1, 2]).predict(["🙂", "a"]).tolist() == [2, 1]
    assert model.predict([]).shape == (0,)


def test_equal_forms_score_alike(model):
    text = "schön zu Fuß, ﬁne Діти йдуть 학교 がいい"
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKD")]
    scores = model.decision_function([text, text.upper(), text.replace(" ", "\r\n\t"), *forms])
    assert (scores == scores[0]).all()


def test_training_in_parts_or_across_a_save_equals_training_at_once(model, tmp_path):
    first = r9.TextClassifier().partial_fit(TEXTS[:4], LABELS[:4])
    first.save(tmp_path / "first")
    expected = model.decision_function(QUERIES)
    twins = r9.load(tmp_path / "first"), pickle.loads(pickle.dumps(first)), copy.deepcopy(first)
    for twin in twins:
        twin.partial_fit(iter(TEXTS[4:]), LABELS[4:])
        assert np.array_equal(twin.decision_function(QUERIES), expected)
    assert len(first.classes_) == 4


RULES = [
    *(stroke * 70 for stroke in "-_.=*~#—─━═█·…・"),
    *(pattern * 25 for pattern in (". ", "- ", "=-", "* ", "+---", "|:--:", "<>")),
    "┌────┬────┐\n├────┼────┤",
    "---",
]


@pytest.mark.parametrize("rule", RULES, ids=range(len(RULES)))
def test_a_rule_counts_as_a_space(model, rule):
    ruled = [f"{rule}\n{query} {rule}{query}{rule}" for query in QUERIES]
    expected = model.decision_function([f"{query} {query}" for query in QUERIES])
    assert np.array_equal(model.decision_function(ruled), expected)
    taught = r9.TextClassifier().fit([f"{rule} {text}" for text in TEXTS], LABELS)
    assert taught.prototypes_ == model.prototypes_


@pytest.mark.parametrize("character", [*"!?,;x0★🙂", "★ ", "o ", "°  "])
def test_a_long_run_of_any_character_takes_no_label_away(model, character):
    assert model.predict([f"{query} {character * 200}" for query in QUERIES]).tolist() == LABELS


def test_ordinary_punctuation_still_tells():
    model = r9.TextClassifier().fit(["a.b a.b", "a-b a-b", "a->b", "a b"], [0, 1, 2, 3])
    assert model.predict(["a.b", "a-b", "a->b", "a b"]).tolist() == [0, 1, 2, 3]


def without_marks(text):
    return "".join(each for each in text if unicodedata.category(each) != "Mn")


ARABIC, HEBREW = "كَتَبَ الطَّالِبُ رِسَالَةً إِلَى أُمِّهِ", "שָׁלוֹם לְכָל הַתַּלְמִידִ֑ים בַּכִּתָּה"


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        (without_marks(ARABIC), ARABIC),
        (without_marks(ARABIC), unicodedata.normalize("NFD", ARABIC)),
        (without_marks(HEBREW), HEBREW),
        ("الكتاب الجميل", "\u0671لكت\u0640\u0640اب الجم\u0640يل"),  # noqa: RUF001
        ("ılık bir içki", "ILIK BİR İÇKİ"),  # noqa: RUF001
        ("istanbul ışığı", unicodedata.normalize("NFD", "İstanbul Işığı")),  # noqa: RUF001
        ("желание людей", "жела\u0301ние люде\u0301й"),  # noqa: RUF001
        (without_marks(HEBREW), f"\u200f\u202b{HEBREW}\u202c"),
        ("silbentrennung", "Sil\xadben\xadtren\xadnung"),
        ("καλημέρα κόσμε", "ΚΑΛΗΜΕΡΑ ΚΟΣΜΕ"),
    ],
)
def test_optional_marks_and_capitals_change_neither_training_nor_scores(usual, other):
    models = [r9.TextClassifier().fit([text], ["only"]) for text in (usual, other)]
    scores = np.array([model.decision_function([usual, other]) for model in models])
    assert (scores == scores.flat[0]).all() and scores.flat[0] > 50


def random_texts(rng, first_letter, count, length):
    codes = rng.integers(first_letter, first_letter + 24, (count, length))
    return ["".join(map(chr, row)) for row in codes]


def test_unrelated_text_gets_a_label_no_more_often_among_many_labels():
    rng = np.random.default_rng(0)
    texts, unrelated = random_texts(rng, ord("a"), 1000, 100), random_texts(rng, 0x1200, 4000, 40)
    # One normal deviate in 160 passes 2.5, so 75 of these texts would with three labels.
    for count in (3, 30, 1000):
        model = r9.TextClassifier(min_score=2.5).fit(texts[:count], range(count))
        labelled = np.not_equal(model.predict(unrelated), None)
        assert labelled.sum() < 110
        best = model.decision_function(unrelated).max(axis=1)
        assert np.array_equal(labelled, best >= np.float32(model.threshold_))
        assert model.predict(texts[:count]).tolist() == list(range(count))


def test_an_export_has_the_threshold_and_says_how_to_read_text(model, tmp_path):
    model.save(tmp_path / "new.r9")
    for path, threshold, verbatim in [(tmp_path / "new.r9", 3.7245, 0), (FORMAT_1, 3.5, 1)]:
        rule90("export", path, "--name", "my", "-o", tmp_path / "my.h")
        header = (tmp_path / "my.h").read_text()
        assert float(re.search(r"MY_MIN_SCORE \(?([\d.]+)", header)[1]) == pytest.approx(
            threshold, 1e-4
        )
        assert f"MY_VERBATIM {verbatim}" in header


@pytest.mark.parametrize("max_ngrams", [2_000_000, 3000])
def test_a_stream_of_small_batches_makes_the_file_that_fit_does(max_ngrams):
    rng = np.random.default_rng(0)
    words = random_texts(rng, ord("a"), 2000, 5)
    texts = [" ".join(words[at % 2000] for at in rng.zipf(1.3, 12)) for _ in range(900)]
    labels, settings = rng.integers(2, size=900), {"dim": 1000, "max_ngrams": max_ngrams}
    stream, kept = r9.TextClassifier(**settings), {}
    for end in range(3, 901, 3):
        stream.partial_fit(texts[end - 3 : end], labels[end - 3 : end], classes=[0, 1])
        if end % 150 == 0:
            kept[end] = copy.copy(stream)
    for end, model in kept.items():
        whole = r9.TextClassifier(**settings).fit(texts[:end], labels[:end])
        assert model._model.to_bytes() == whole._model.to_bytes()


def test_a_batch_that_fails_half_way_leaves_the_model(model):
    twin, texts = copy.copy(model), ["more of the same " * 300_000, 3]
    with pytest.raises(TypeError):
        twin.partial_fit(texts, ["en", "new"])
    assert pickle.dumps(twin) == pickle.dumps(model)


def test_a_model_of_format_1_goes_on_as_it_was_made():
    old = r9.load(FORMAT_1)
    old.partial_fit(["-----", "_____"], ["dashes", "underscores"])
    for each in (old, pickle.loads(pickle.dumps(old)), old.shrink("one_bit")):
        assert each.predict(["------", "______"]).tolist() == ["dashes", "underscores"]
        assert each.threshold_ == 3.5


@pytest.mark.parametrize("labels", [[10, -2], [True, False], [2.0, 1.0], ["10", "2"]])
def test_a_file_keeps_settings_and_the_labels_type(labels, tmp_path):
    model = r9.TextClassifier(n=3, dim=5001, seed=None, min_score=0.1).fit(TEXTS[:2], labels)
    model.shrink("prediction").save(tmp_path / "model")
    loaded = r9.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params() | {"seed": model.seed_}
    assert repr(loaded.predict(TEXTS[:2]).tolist()) == repr(labels)
    assert np.array_equal(loaded.decision_function(QUERIES), model.decision_function(QUERIES))


def test_processes_levels_and_threads_agree_without_sklearn_or_pandas():
    script = f"""
import hashlib, pickle, sys, numpy as np, rule90 as r9
r9.set_threads(int(sys.argv[1]))
rows = np.random.default_rng(0).normal(size=(300, 5))
for model, X, y in [
    (r9.TextClassifier(), {TEXTS!a} * 50, {LABELS} * 50),
    (r9.TableClassifier(), rows, rows.argmax(axis=1)),
]:
    scores = model.fit(X, y).decision_function(X)
    print(hashlib.sha256(pickle.dumps(model) + scores.tobytes()).hexdigest())
assert not {{"sklearn", "pandas"}} & set(sys.modules)
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script, threads], env=os.environ | {"RULE90_SIMD": level}
        )
        for threads, level in [("1", "portable"), ("2", r9.simd_level())]
    }
    assert len(outputs) == 1


def test_pipelines_and_frames():
    frame = pd.DataFrame({"text": (TEXTS + QUERIES) * 2})
    pipeline = make_pipeline(FunctionTransformer(), r9.TextClassifier())
    for X in (frame, frame["text"], frame.to_numpy()):
        assert cross_val_score(pipeline, X, LABELS * 4, cv=2).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("settings", "texts", "labels", "message"),
    [
        ({"n": 0}, ["a"], [1], "n must be from 1 to 15"),
        ({"dim": -1}, ["a"], [1], "dim must not be negative"),
        ({}, "ab", [1, 2], "not one string"),
        ({}, ["a", 3], [1, 2], "text 1 is of type int"),
        ({}, ["a", "b"], [1], "1 labels for 2 texts"),
        ({}, ["a"], [1, 2], "2 labels for 1 texts"),
        ({}, ["a", "b"], ["x", None], "label 1 is missing"),
        ({}, ["a", "b"], ["x", 1], "mix"),
        ({}, [], [], "nothing to learn"),
    ],
)
def test_bad_input_is_named(settings, texts, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        r9.TextClassifier(**settings).fit(texts, labels)


def test_another_thread_runs_and_can_interrupt(model):
    twin, text = copy.copy(model), "a long line of text " * 1_000_000
    for work in (twin.predict, lambda texts: twin.partial_fit(texts, ["new"] * len(texts))):
        timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            work([text] * 100_000)
    assert "new" not in twin.classes_


def test_lang21_beats_the_published_accuracy(data):
    train, test = (sorted((data / "lang21" / part).glob("*.txt")) for part in ("train", "test"))
    model = r9.TextClassifier().fit(map(Path.read_text, train), [path.stem for path in train])
    lines = [(line, path.stem) for path in test for line in path.read_text().splitlines()]
    texts, labels = zip(*lines, strict=True)
    assert len(texts) == 21_000
    assert model.score(texts, labels) >= 0.994
    assert model.shrink("one_bit").score(texts, labels) > 0.9783


@pytest.mark.parametrize("texts", [{"en": "the cat", "de": "die Katze"}, {"the cat", "die Katze"}])
def test_a_dict_or_a_set_is_no_list_of_texts(texts):
    with pytest.raises(TypeError, match="expected a list of texts"):
        r9.TextClassifier().fit(texts, ["en", "de"])

from pathlib import Path

import clipcore.resources
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

import clipcore
from clipcore.steps import finish
from clipcore.zeroshot.background import SHIPPED, background_prompts
from clipcore.zeroshot.definition import Definition
from clipcore.zeroshot.scoreboard import NO_LABEL, Scoreboard
from tests.support.photos import CAT, COFFEE, ROCKET


@pytest.mark.parametrize(
    "labels",
    [
        "CAT, COFFEE, ROCKET",
        "Katze, Kaffee, Rakete",
        "猫、コーヒー、ロケット",
        "кошка, кофе, ракета",
    ],
)
def test_labels_work_in_any_language_and_case(model, labels):
    classifier = clipcore.Classifier(labels)
    results = classifier.classify(model, [CAT, COFFEE, ROCKET])
    assert tuple(result.label for result in results) == classifier.labels


def test_scores_are_cosines_to_the_mean_prompt_with_their_softmax(tiny):
    classifier = clipcore.Classifier(["{cat}", "5% dog"], ["a {}", "{} {x}"])
    [result] = classifier.classify(tiny, [CAT])
    means = [tiny.encode_texts([f"a {x}", f"{x} {{x}}"]).mean(0) for x in classifier.labels]
    cosines = np.array([m / np.linalg.norm(m) for m in means]) @ tiny.encode_images([CAT])[0]
    weights = np.exp(tiny.info.scale * cosines)
    expected = sorted(zip(cosines, weights / weights.sum(), classifier.labels, strict=True))[::-1]
    for score, (cosine, probability, label) in zip(result.scores, expected, strict=True):
        assert score.label == label
        assert (score.cosine, score.probability) == pytest.approx((cosine, probability), abs=1e-5)


def test_scoring_leaves_the_model_its_threads(tiny):
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        clipcore.Classifier("cat").encode(tiny).scores(tiny.encode_texts(["a cat"])[0])
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize(("labels", "template"), [(" ,", "{}"), ("cat", "a"), ("cat", "{} {}")])
def test_a_classifier_needs_labels_and_one_slot(labels, template):
    with pytest.raises(clipcore.ClipError):
        clipcore.Classifier(labels, template)


def test_a_prompt_is_flagged_exactly_when_it_is_cut(tiny):
    fits, cut = "x " * 19, "x " * 20
    assert clipcore.Classifier([fits, cut], "{}").encode(tiny).too_long == {cut.strip()}


@settings(max_examples=20)
@given(st.lists(st.integers(0, 40) | st.lists(st.sampled_from("abcd"), unique=True), max_size=25))
def test_a_scoreboard_always_groups_as_fresh_scores_would(tiny, steps):
    vectors = np.random.default_rng(0).normal(size=(41, 24)).astype(np.float32) / 5
    board, labels, added = Scoreboard(24), [], set()
    for step in steps:
        if isinstance(step, int):
            board.add(step, vectors[step])
            added.add(step)
        else:
            labels = step
            definition = Definition(threshold=1).with_names(labels)
            board.use(finish(board.preparer.steps(definition, tiny)) if labels else None)
        ranking = board.rank(np.arange(41))
        shown = {int(image): group.label for group in ranking.groups for image in group.ids}
        expected = dict.fromkeys(range(41))
        if labels:
            fresh = clipcore.Classifier(labels, threshold=1).encode(tiny)
            best = {i: fresh.scores(vectors[i])[0] for i in added}
            expected |= {i: labels.index(s.label) if s.match else NO_LABEL for i, s in best.items()}
        assert (shown, ranking.waiting) == (expected, 41 - len(added))


def test_weights_switches_and_synonyms_shape_a_labels_vector(tiny):
    label = clipcore.Label("X7", synonyms=("cat", "lynx"), read_name=False)
    rows = [clipcore.Template("a {}", 3), "the {}", clipcore.Template("no slot", enabled=False)]
    vectors = tiny.encode_texts(["a cat", "a lynx", "the cat", "the lynx"])
    total = np.array([3, 3, 1, 1]) @ vectors
    scorer = clipcore.Classifier([label], [*rows, "A {}."]).encode(tiny)
    assert scorer.vectors[0] == pytest.approx(total / np.linalg.norm(total), abs=1e-5)


def test_none_of_the_labels_fits_unless_the_threshold_is_moved(model):
    cat, rocket = clipcore.Classifier("cat, dog").classify(model, [CAT, ROCKET])
    assert (cat.match, cat.labels, rocket.match, rocket.labels) == (True, ["cat"], False, [])
    assert [score.match for score in cat.scores] == [True, False]
    assert clipcore.Classifier("cat, dog", threshold=-9).classify(model, [ROCKET])[0].match


def test_in_multi_label_mode_each_label_stands_on_its_own(model):
    both = Image.new("RGB", (600, 300))
    for at, photo in enumerate((CAT, COFFEE)):
        both.paste(ImageOps.fit(Image.open(photo), (300, 300)), (300 * at, 0))
    [result] = clipcore.Classifier("rocket, cat, coffee", multi_label=True).classify(model, [both])
    assert sorted(result.labels) == ["cat", "coffee"]
    assert [score.probability > 0.5 for score in result.scores] == [True, True, False]
    [alone] = clipcore.Classifier("cat", multi_label=True).classify(model, [both])
    cat = next(score for score in result.scores if score.label == "cat")
    assert alone.scores[0].probability == pytest.approx(cat.probability, abs=0.01)


def test_an_example_gets_its_label_whatever_the_words_say(model):
    examples = {"dog": CAT, "none of these": [COFFEE]}
    classifier = clipcore.Classifier("cat, dog, coffee, rocket", examples=examples)
    results = classifier.classify(model, [CAT, COFFEE, ROCKET])
    assert [result.labels for result in results] == [["dog"], [], ["rocket"]]


def test_the_shipped_background_is_the_default_models_own(model):
    shipped = np.load(Path(clipcore.resources.__file__).with_name(SHIPPED)).astype(np.float32)
    prompts = background_prompts()
    assert len(shipped) == len(prompts)
    assert (model.encode_texts(prompts[::14]) * shipped[::14]).sum(axis=1).min() > 0.999


def test_a_broad_label_fits_its_members_and_nothing_else(model):
    results = clipcore.Classifier("animal, furniture").classify(model, [CAT, ROCKET])
    assert [result.labels for result in results] == [["animal"], []]

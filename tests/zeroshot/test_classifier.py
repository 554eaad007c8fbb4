import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clipcore
from clipcore.zeroshot.scoreboard import Scoreboard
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
            if unknown := board.unknown(labels):
                board.learn(unknown, tiny)
            board.use_labels(labels, tiny.info.scale)
        ranking = board.rank(np.arange(41))
        shown = {int(image): group.label for group in ranking.groups for image in group.ids}
        expected = dict.fromkeys(range(41))
        if labels:
            fresh = clipcore.Classifier(labels).encode(tiny)
            expected |= {i: labels.index(fresh.scores(vectors[i])[0].label) for i in added}
        assert (shown, ranking.waiting) == (expected, 41 - len(added))

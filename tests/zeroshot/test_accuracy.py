"""What the rules achieve on public images."""

import numpy as np
import pytest

import clipcore
from clipcore.zeroshot.labelled import read_labelled


def encoded(model, folder):
    images, labels = zip(*read_labelled(folder), strict=True)
    return model.encode_images(images), np.array(labels)


def answers(model, classifier, vectors):
    scorer = classifier.encode(model)
    best = [scorer.scores(vector)[0] for vector in vectors]
    return np.array([score.label for score in best]), np.array([score.match for score in best])


def test_public_photos_that_fit_are_kept_and_others_are_not(remembering, shared_data):
    vectors, truth = encoded(remembering, shared_data / "caltech")
    random, shares = np.random.default_rng(0), []
    for _ in range(40):
        labels = random.choice(sorted(set(truth)), 10, replace=False).tolist()
        _, kept = answers(remembering, clipcore.Classifier(labels), vectors)
        fits = np.isin(truth, labels)
        shares.append([kept[fits].mean(), kept[~fits].mean()])
    kept, let_in = np.mean(shares, axis=0)
    print(f"kept {kept:.3f}, let in {let_in:.3f}")
    assert kept >= 0.95
    assert let_in <= 0.05


@pytest.fixture
def eurosat(shared_data):
    return shared_data / "eurosat"


def test_public_satellite_images_are_learned_from_eight_examples(remembering, eurosat):
    result = clipcore.evaluate(remembering, eurosat / "test", examples=eurosat / "examples")
    assert result.images == 420
    print(f"top-1 {result.top1:.3f}")
    assert result.top1 >= 0.85
    vectors, _ = encoded(remembering, eurosat / "test")
    _, kept = answers(remembering, clipcore.Classifier(examples=eurosat / "examples"), vectors)
    assert kept.mean() >= 0.95


@pytest.mark.parametrize("count", [1, 3, 5, 9])
def test_public_examples_for_some_labels_leave_the_others_alone(remembering, eurosat, count):
    vectors, truth = encoded(remembering, eurosat / "test")
    labels, random, drawn, gain = sorted(set(truth)), np.random.default_rng(count), [], []
    words, _ = answers(remembering, clipcore.Classifier(labels), vectors)
    for _ in range(4):
        taught = random.choice(labels, count, replace=False).tolist()
        examples = {label: eurosat / "examples" / label for label in taught}
        found, _ = answers(remembering, clipcore.Classifier(labels, examples=examples), vectors)
        own = np.isin(truth, taught)
        drawn.append((np.isin(found, taught) & ~np.isin(words, taught))[~own].mean())
        gain.append((found == truth)[own].mean() - (words == truth)[own].mean())
    print(f"drawn {np.mean(drawn):.3f}, gain {np.mean(gain):.3f}")
    assert np.mean(drawn) <= 0.04
    assert np.mean(gain) > 0.03 * (count - 1)


def test_public_satellite_images_gain_from_the_best_templates(remembering, eurosat):
    tuned = clipcore.find_templates(remembering, eurosat / "test")
    print(f"before {tuned.before:.3f}, after {tuned.after:.3f}")
    assert tuned.after > tuned.before
    again = clipcore.evaluate(remembering, eurosat / "test", tuned.classifier)
    assert (again.images, again.top1) == (210, pytest.approx(tuned.after))

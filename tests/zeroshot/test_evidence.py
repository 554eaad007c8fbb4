import numpy as np
import pytest

import clipcore
from clipcore.steps import finish
from clipcore.zeroshot.definition import Definition
from clipcore.zeroshot.evidence import Change, Evidence, Known
from clipcore.zeroshot.preview import as_read
from clipcore.zeroshot.scoreboard import Scoreboard
from clipcore.zeroshot.tuning import tuning_steps


@pytest.mark.parametrize(
    ("fixed", "broken", "p_value"), [(0, 0, 1), (5, 0, 0.0625), (2, 10, 0.03857), (900, 900, 1)]
)
def test_a_change_is_tested_against_a_coin(fixed, broken, p_value):
    assert Change(np.arange(fixed), np.arange(broken)).p_value == pytest.approx(p_value, abs=1e-4)


def test_the_figures_of_a_known_confusion(tiny):
    scorer = clipcore.Classifier("a, b, c").encode(tiny)
    board = Scoreboard.of(scorer.vectors[[0, 0, 1, 1, 1]])
    board.use(scorer)
    known = {at: Known(label, str(at)) for at, label in enumerate("AAAbz")}
    evidence = Evidence.gather(board.rank(np.arange(5)), known)
    assert (evidence.accuracy, evidence.confusion) == (0.75, {(0, 0): 2, (0, 1): 1, (1, 1): 1})
    assert evidence.recall == pytest.approx([2 / 3, 1, np.nan], nan_ok=True)
    assert evidence.precision == pytest.approx([1, 0.5, np.nan], nan_ok=True)
    assert (evidence.images_in(0, 1).tolist(), len(evidence.others_let_in)) == ([2], 1)


def test_tuning_is_measured_only_on_images_that_no_search_has_seen(tiny):
    """The labels are random, so a leak would show as a gain."""
    vectors = np.random.default_rng(0).normal(size=(400, 24)).astype(np.float32)
    board = Scoreboard.of(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    known = {at: Known("ab"[at % 2], f"{at % 200:03}") for at in range(400)}  # Two copies of each.
    definition = Definition(tuned_on=frozenset({"199"})).with_names("ab")
    found = finish(tuning_steps(definition, tiny, board, known))
    assert (len(found.tuned_on), found.images) == (100, 200)
    assert "199" in found.tuned_on
    board.use(finish(board.preparer.steps(found.applied_to(definition), tiny)))
    evidence = Evidence.gather(board.rank(np.arange(400)), known)
    assert (evidence.accuracy, evidence.left_out) == (found.after, 200)


def test_a_preview_shows_what_is_read_and_what_is_cut(model):
    short, long = as_read(["A {Cat}, 5%.", "word " * 70], model)
    assert (short.read, short.unread, short.context) == ("a cat 5%", "", 64)
    assert (len(long.read.split()), long.tokens) == (63, 71)

"""The limits that are quick to reach. benchmarks.limits also tries the slow ones."""

import pytest

from benchmarks.limit_cases import QUICK
from benchmarks.limits import attempt


@pytest.mark.parametrize("limit", QUICK, ids=lambda limit: limit.run.__name__)
def test_a_limit_is_met_and_one_more_is_refused(limit):
    assert attempt(limit, limit.most).refusal is None
    assert limit.refusal in attempt(limit, limit.most + 1).refusal

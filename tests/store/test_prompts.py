import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clipcore
from clipcore.runtime.backend import Backend
from clipcore.store import prompts


def test_a_prompt_is_encoded_once_across_runs(tiny_folder, monkeypatch):
    first = clipcore.load(tiny_folder).encode_texts(["cat", "dog"])
    again = clipcore.load(tiny_folder)
    monkeypatch.delattr(Backend, "encode_tokens")
    np.testing.assert_array_equal(again.encode_texts(["DOG", "cat", "dog"]), first[[1, 0, 1]])


@pytest.mark.parametrize("whole", [True, False], ids=["the file", "one vector"])
def test_a_damaged_cache_is_set_aside_and_changes_no_score(tiny, caplog, whole):
    expected, file = tiny.encode_texts(["cat"]), prompts.cache_file()
    spoilt = file.read_bytes().replace(expected.tobytes(), (-expected).tobytes())
    file.write_bytes(damaged := b"not a database" * 20 if whole else spoilt)
    for _ in range(2):
        np.testing.assert_allclose(tiny.encode_texts(["cat"]), expected, atol=1e-6)
    [kept] = file.parent.glob("*-unreadable-*")
    assert (kept.read_bytes(), caplog.text.count("label cache")) == (damaged, 1)
    assert file.exists()
    prompts.clear_cache()
    assert not kept.exists()


def test_the_oldest_prompts_make_room(monkeypatch):
    monkeypatch.setattr(prompts, "MAX_PROMPTS", 2)
    cache, keys = prompts.PromptCache(), [b"a", b"b", b"c"]
    cache.put(dict.fromkeys(keys, np.ones(3, np.float32)))
    assert list(cache.get(keys)) == [b"b", b"c"]


@settings(max_examples=30)
@given(st.lists(st.integers(0, 300_000)), st.lists(st.floats(width=32), min_size=1))
def test_a_vector_comes_back_bit_for_bit_under_its_own_encoder(tokens, values):
    cache, vector = prompts.PromptCache(), np.array(values, np.float32)
    key, other = cache.key("model", tokens), cache.key("other model", tokens)
    cache.put({key: vector})
    assert {k: v.tobytes() for k, v in cache.get([key, other]).items()} == {key: vector.tobytes()}

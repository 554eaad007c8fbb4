import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipcore.inputs.cleaning import clean


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("A Photo  of a Cat.", "a photo of a cat"),
        ("black-and-white", "black and white"),
        ("golden_retriever (young)", "golden retriever young"),
        ("C++, C#, 50%.", "c++ c# 50%"),
        ("l'été at 3.5 km .", "l'été at 3.5 km"),
        ("a photo of a 🦩.", "a photo of a 🦩"),
        ("a photo of a ?.", "a photo of a ?"),
        ("İSTANBUL", "istanbul"),
        ("Cafe\u0301。", "café"),
        ("बिल्ली", "बिल्ली"),
    ],
)
def test_siglip_text_loses_case_and_punctuation_but_no_words(text, cleaned):
    assert clean(text, "siglip") == cleaned


def test_clip_text_is_repaired_and_keeps_its_punctuation():
    assert clean("CafÃ©  &amp; Bar.", "clip") == "café & bar."


@given(st.text(st.characters(exclude_categories=())), st.sampled_from(["clip", "siglip"]))
def test_any_text_comes_out_as_valid_unicode_with_single_spaces(text, style):
    cleaned = clean(text, style)
    assert cleaned.encode().decode() == " ".join(cleaned.split())

"""Brings text into the form that a model family was trained on."""

import html
import re
import unicodedata

from clipcore.model.preprocessing import TextCleaning

# Unicode calls these punctuation, but they are read aloud: "C#", "50%", "R&D".
_READ_ALOUD = "#%&@"
_APOSTROPHES = "'’"
# A mark that stands alone is kept, as in "a sign with ?", unless it only divides a sentence.
_DIVIDERS = frozenset(".,;:-–—/。、，")


def clean(text: str, style: TextCleaning) -> str:
    # A file name that is not valid UTF-8 brings surrogates, which no tokenizer accepts.
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    if style == "clip":
        import ftfy  # 50 ms that SigLIP doesn't need.

        return " ".join(html.unescape(ftfy.fix_text(text)).split()).lower()
    # Python lower-cases the Turkish İ to an i with a second dot.
    words = text.replace("İ", "i").lower().split()
    return " ".join(filter(None, map(_without_punctuation, words)))


def _without_punctuation(word: str) -> str:
    kept = "".join(char if _is_meant(word, index) else " " for index, char in enumerate(word))
    return " ".join(kept.split()) or re.sub(r"\.$", "", "" if word in _DIVIDERS else word)


def _is_meant(word: str, index: int) -> bool:
    char, before, after = word[index], word[index - 1 : index], word[index + 1 : index + 2]
    if char in _READ_ALOUD or not unicodedata.category(char).startswith("P"):
        return True
    if char in _APOSTROPHES:
        return before.isalpha() and after.isalpha()
    return char in ".,:" and before.isdigit() and after.isdigit()

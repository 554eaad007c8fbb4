"""Shows prompts as a model reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

from clipcore.inputs.cleaning import clean
from clipcore.runtime.model import Model


@dataclass(frozen=True)
class Prompt:
    read: str
    unread: str  # What is past the model's context.
    tokens: int
    context: int


def as_read(prompts: Sequence[str], model: Model) -> list[Prompt]:
    context, style = model.info.context, model.info.preprocessing.text_cleaning
    shown = []
    for prompt, tokens in zip(prompts, model.count_tokens(prompts), strict=True):
        text = clean(prompt, style)
        end = len(text) if tokens <= context else _longest_fit(text, model)
        shown.append(Prompt(text[:end], text[end:], tokens, context))
    return shown


def _longest_fit(text: str, model: Model) -> int:
    fits, too_long = 0, len(text)
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        if model.count_tokens([text[:middle]])[0] <= model.info.context:
            fits = middle
        else:
            too_long = middle
    return fits

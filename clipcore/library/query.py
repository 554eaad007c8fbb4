"""What to look for in a library."""

import re
from dataclasses import dataclass
from datetime import date

from clipcore.runtime.pipeline import ImageSource

# Words that mean "without", and no more. The model reads past them and finds the very thing.
_WITHOUT = re.compile(
    r"(?:^|[\s,]+)(?:(?:but|with|and)\s+(?:no|not)|without|except|ohne|sans|senza|zonder|без)\s+(.+)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Query:
    """With no text, example or thing to avoid, photos are listed newest first."""

    text: str = ""
    like: tuple[ImageSource, ...] = ()
    avoid: tuple[str, ...] = ()
    folder: str | None = None
    since: date | None = None  # Both days are included.
    until: date | None = None
    camera: str | None = None
    format: str | None = None

    @property
    def is_browsing(self) -> bool:
        return not (self.text.strip() or self.like or self.avoid)


def split_negation(text: str) -> tuple[str, str] | None:
    """Turn "beach without people" into the text "beach" and the thing to avoid, "people"."""
    found = _WITHOUT.search(text.strip())
    return (text.strip()[: found.start()], found[1]) if found else None

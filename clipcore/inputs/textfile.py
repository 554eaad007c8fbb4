"""Reads a text file that a user wrote or exported."""

from pathlib import Path

import webencodings

from clipcore.errors import ClipError, describe


def read_text(path: Path, max_megabytes: int) -> str:
    """UTF-8, or whatever a byte-order mark says."""
    try:
        with path.open("rb") as stream:
            data = stream.read(max_megabytes * 10**6 + 1)
        if len(data) > max_megabytes * 10**6:
            raise ClipError(
                f"{path} is over the limit of {max_megabytes} MB. Is it the right file?"
            )
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except OSError as error:
        raise ClipError(f"{path} can't be read: {describe(error).lower()}.") from error
    except UnicodeError as error:
        raise _not_text(path) from error
    if "\0" in text:
        raise _not_text(path)
    return text


def _not_text(path: Path) -> ClipError:
    return ClipError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").')

"""The errors that a user can act on."""

import json


class ClipError(Exception):
    """Base class. The message names the thing, the cause and the way out."""


class UsageError(ClipError, ValueError):
    """A call that is wrong as written, such as an unknown device or an empty label list."""


class CheckpointError(ClipError):
    """A model that can't be found, downloaded or loaded."""


class ImageError(ClipError):
    """An image that can't be read."""


class FileAccessError(ImageError):
    """An image that could not be reached, which says nothing about what it holds."""


class LibraryError(ClipError):
    """A library that can't be opened, changed or searched as asked."""


class LibraryReplaced(LibraryError):
    """A library whose file is no longer the one that was opened, as after damage."""


class Cancelled(ClipError):
    """Work that the user stopped."""


def describe(error: BaseException) -> str:
    """Give the cause of a library's exception in one line, without its number or path."""
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON at line {error.lineno}, column {error.colno}"
    if isinstance(error, KeyError):  # Whose text is only the key.
        return f"{error} is missing"
    text = getattr(error, "strerror", None) or str(error)
    return text.strip().partition("\n")[0].rstrip(".") or type(error).__name__

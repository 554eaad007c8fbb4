"""The error that ends a run."""

from clipcore.errors import ClipError


class TrainingError(ClipError):
    """A run that can't start or go on."""

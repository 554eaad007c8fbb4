"""Sorting, tagging, exporting and trashing, with previews and undo."""

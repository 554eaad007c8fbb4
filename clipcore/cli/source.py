"""The options that say which photos a command is for."""

import logging
from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from clipcore.cli.library import NO_FOLDERS, warn_if_uncovered
from clipcore.cli.options import ClassifierGroup, ModelGroup
from clipcore.cli.progress import progress_bar
from clipcore.errors import ClipError, LibraryError, UsageError
from clipcore.inputs.files import PassedOver, find_images
from clipcore.library.library import Library
from clipcore.organize.selection import Result

log = logging.getLogger(__name__)


Paths = Annotated[list[str] | None, Argument(metavar="[PATH]...", help="Images and folders.")]
Query = Annotated[str | None, Option(metavar="TEXT", help="Take the library's matches instead.")]
Name = Annotated[str | None, Option("--as", metavar="NAME", help="The label for those matches.")]


@dataclass(frozen=True)
class Source:
    paths: list[str] | None
    query: str | None
    labels: ClassifierGroup
    model: ModelGroup

    def results(self, top: int | None = 1) -> list[Result]:
        return self._classified(top) if self.query is None else self._matches(self.query)

    def name(self, given: str | None) -> str | None:
        if given is not None and (self.query is None or not given.strip()):
            raise UsageError("--as needs a name, and goes with --query.")
        return given or self.query

    def _classified(self, top: int | None) -> list[Result]:
        if not self.paths:
            raise UsageError("Give images or folders with labels, or --query TEXT.")
        classifier = self.labels.classifier()
        # Sidecars and clips are no cause for a warning here, since they go with their photos.
        images = [file for file in find_images(self.paths) if not isinstance(file, PassedOver)]
        if not images:
            raise ClipError(f"There are no images in {', '.join(self.paths)}.")
        model = self.model.load()
        results: list[Result] = []
        with progress_bar("Classifying") as update:
            for result in classifier.stream(model, images, top=top):
                results.append(result)
                update(len(results), len(images))
        return results

    def _matches(self, query: str) -> list[Result]:
        if self.paths or self.labels != ClassifierGroup():
            raise UsageError("--query takes the place of paths and labels. Give one or the other.")
        if not query.strip():  # As from an unset variable, which must not mean every photo.
            raise UsageError("The query is empty.")
        with Library(self.model.deferred()) as library:
            if not library.drives():
                raise LibraryError(NO_FOLDERS)
            hits = library.search(query)
            warn_if_uncovered(library.status(list_skipped=False))
        if not hits:
            log.warning("No matches.")
        return list(hits)

"""The library's public face."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from datetime import date
from functools import cached_property
from typing import Self

from clipcore.errors import LibraryError, UsageError
from clipcore.folders import user_path
from clipcore.inputs.files import PathLike
from clipcore.library import views
from clipcore.library.duplicates import Duplicates, find_duplicates
from clipcore.library.indexing import Indexing, IndexProgress, IndexReport
from clipcore.library.listing import has_content
from clipcore.library.places import is_known, stored_path
from clipcore.library.query import Query, split_negation
from clipcore.library.search import Searcher
from clipcore.runtime.model import Model, several
from clipcore.runtime.pipeline import ImageSource
from clipcore.steps import Progress
from clipcore.store import files, folders, moves, photos
from clipcore.store.database import Database, library_file

log = logging.getLogger(__name__)


class Library:
    """Photos in folders, known by their content. It never writes to those folders.

    `folder` is where the library's own file is kept. Without a model it can be browsed.
    """

    def __init__(self, model: Model | None = None, *, folder: PathLike | None = None) -> None:
        self._model = model
        file = library_file(user_path(folder).absolute() if folder else None)
        self._db = Database(file, mend=True)
        self._searching = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @property
    def is_replaced(self) -> bool:
        """Whether it has to be opened again, as after its file was found damaged and set aside."""
        return self._db.is_replaced

    def index(
        self,
        *folders: PathLike | Iterable[PathLike],
        progress: Callable[[IndexProgress], None] | None = None,
    ) -> IndexReport:
        """Add these folders and bring them up to date; with none, every known folder."""
        given = [folder for each in folders for folder in several(each)]  # type: ignore[arg-type]
        tops = [self.add_folder(folder) for folder in given]
        run = self.indexing(tops or None)
        with closing(run.steps()) as steps:
            for step in steps:
                if progress:
                    progress(step)
        return run.report()

    def indexing(self, below: Sequence[PathLike] | None = None) -> Indexing:
        """A run to take step by step, which scans these places or else every folder."""
        if not self._model:
            raise LibraryError("Indexing needs a model, as in Library(clipcore.load()).")
        tops = folders.roots(self._db) if below is None else list(map(os.fsencode, below))
        return Indexing(self._db, self._model, tops)

    def search(
        self,
        text: str = "",
        *,
        like: Iterable[ImageSource | views.Photo] = (),
        avoid: Iterable[str] = (),
        folder: PathLike | None = None,
        since: date | None = None,
        until: date | None = None,
        camera: str | None = None,
        format: str | None = None,
        top: int | None = None,
        all: bool = False,
    ) -> list[views.Hit]:
        """The matches, best first; with `all`, the others after them. No query lists by date."""
        if top is not None and top < 1:
            raise UsageError("`top` must be at least 1.")
        if negation := split_negation(text):
            log.warning(
                "The model overlooks negation. Search for “%s” and avoid “%s” instead.", *negation
            )
        examples = tuple(e.as_image() if isinstance(e, views.Photo) else e for e in several(like))
        avoided = tuple(thing for thing in several(avoid) if thing.strip())
        place = os.fspath(folder) if folder else None
        query = Query(text, examples, avoided, place, since, until, camera, format)
        with self._searching:
            results = self.searcher.run_exactly(query, top, include_others=all)
        hits = []
        for at, photo in enumerate(self.photos(results.ids.tolist(), place)):
            cosine = None if results.cosines is None else float(results.cosines[at])
            if photo:
                hits.append(views.Hit(**vars(photo), cosine=cosine, match=at < results.matches))
        return hits

    def duplicates(self, *, progress: Progress | None = None) -> list[Duplicates]:
        """Groups of identical files, and of resized or recompressed copies. It needs no model."""
        return find_duplicates(self._db, progress or (lambda done, total: None))

    @cached_property
    def searcher(self) -> Searcher:
        """For a view that pages through results by id."""
        return Searcher(self._db, self._model)

    def photos(
        self, ids: Iterable[int], folder: PathLike | None = None
    ) -> list[views.Photo | None]:
        """None for a photo that has gone. Of a photo's copies, one in `folder` is preferred."""
        preferred = stored_path(self._db, folder) if folder else None
        return [views.photo_by_id(self._db, photo, preferred) for photo in ids]

    def thumbnail(self, photo: int) -> bytes | None:
        """A small JPEG, which is there even while the photo is offline."""
        return photos.thumbnail_of(self._db, photo)

    def status(self, *, list_skipped: bool = True) -> views.Status:
        kind = self._model.vector_kind() if self._model else photos.NO_VECTORS
        total, covered = photos.count(self._db, kind)
        pending = files.count_unread(self._db) + (total - covered if self._model else 0)
        skipped = views.list_skipped(self._db) if list_skipped else []
        return views.Status(total, covered, pending, self.folders(), skipped)

    def version(self) -> tuple[object, object]:
        """Which file it is, then what differs after any change, by any process."""
        return self._db.identity, photos.counters(self._db)

    def folders(self) -> list[views.Folder]:
        return views.list_folders(self._db)

    def count_skipped(self) -> Counter[str]:
        """By reason."""
        return files.count_skipped(self._db)

    def drives(self) -> list[str]:
        """The folders, and the places inside them where another drive starts."""
        return sorted(map(os.fsdecode, {*folders.roots(self._db), *files.mounts(self._db)}))

    def add_folder(self, folder: PathLike) -> str:
        """Add a folder, or take an excluded one back, without reading it. Returns its real path."""
        path, roots = stored_path(self._db, folder), folders.roots(self._db)
        root = folders.root_of(self._db, path)
        if not os.path.isdir(path) and not (
            root and (is_known(self._db, path) or not has_content(root))
        ):
            raise LibraryError(f"{os.fspath(folder)} is not a folder.")
        folders.add(self._db, path, [root for root in roots if not has_content(root)])
        return os.fsdecode(path)

    def remove_folder(self, folder: PathLike) -> None:
        """Erase a folder's thumbnails and vectors. One inside another is excluded from then on."""
        path = stored_path(self._db, folder)
        if not os.path.isdir(path) and not is_known(self._db, path):
            raise LibraryError(f"{os.fspath(folder)} is not a folder in the library.")
        folders.remove(self._db, path)

    def relocate_folder(self, old: PathLike, new: PathLike) -> None:
        """Point a folder at its new place. Its files are checked, but not encoded again."""
        before, after = stored_path(self._db, old), stored_path(self._db, new)
        names = [os.path.relpath(path, before) for path in files.some_paths(self._db, before)]
        there = any(os.path.exists(os.path.join(after, name)) for name in names)
        if not has_content(after) or (names and not there):
            raise LibraryError(
                f"The photos of {os.fspath(old)} are not in {os.fspath(new)}. Choose the folder "
                "that has the same contents, or add this one as a folder of its own."
            )
        folders.relocate(self._db, before, after)

    def follow(
        self,
        moved: Iterable[tuple[str, str | None, str]],
        *,
        adopt: bool = False,
        removed_folders: Iterable[str] = (),
    ) -> None:
        """Hear of each path that is gone, where its file is now if anywhere, and its SHA-256.

        With `adopt`, an outside folder that receives the library's photos joins the library.
        """
        encoded = [
            (os.fsencode(old), os.fsencode(new) if new else None, bytes.fromhex(content))
            for old, new, content in moved
        ]
        moves.follow(self._db, encoded, adopt=adopt)
        removed = {stored_path(self._db, folder) for folder in removed_folders}
        for root in removed & set(folders.roots(self._db)):
            folders.remove(self._db, root)

    def retry_skipped(self) -> None:
        """Have the next run read the skipped files again."""
        files.retry_skipped(self._db)

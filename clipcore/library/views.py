"""What the library tells about its photos and itself."""

import os
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from clipcore.library.listing import has_content
from clipcore.store import files, folders, photos
from clipcore.store.database import Database, is_within
from clipcore.store.lookup import LibraryPhoto


@dataclass(frozen=True)
class Photo:
    id: int
    path: str  # An online one, if the photo has any.
    online: bool
    copies: int  # Files with this content, itself included.
    taken: datetime
    camera: str
    format: str
    width: int
    height: int
    size: int
    sha256: str

    def as_image(self) -> LibraryPhoto:
        """To classify or search by, even while it is offline."""
        return LibraryPhoto(bytes.fromhex(self.sha256), self.path, self.online)


@dataclass(frozen=True)
class Hit(Photo):
    cosine: float | None  # None when browsing.
    match: bool


@dataclass(frozen=True)
class Folder:
    path: str
    online: bool
    excluded: list[str]
    offline_parts: list[str]


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Status:
    photos: int
    covered: int  # Photos with a vector of the current model.
    pending: int  # Files not read yet, and photos that the model has not encoded.
    folders: list[Folder]
    skipped: list[Skipped]


def photo_by_id(db: Database, photo: int, preferred: bytes | None = None) -> Photo | None:
    """A path inside `preferred` wins. Online means now, not at the last scan."""
    found, places = photos.facts_of(db, photo), files.places_of(db, photo)
    if not found or not places:
        return None
    content, facts = found
    near = [place for place in places if preferred and is_within(place[0], preferred)]
    paths = sorted(near or places)
    there = (path for path, in_cloud in paths if not in_cloud and os.path.isfile(path))
    online = next(there, None)
    path = os.fsdecode(online or paths[0][0])
    known: dict[str, Any] = vars(facts) | {"taken": facts.moment, "sha256": content.hex()}
    return Photo(photo, path, bool(online), len(places), **known)


def list_folders(db: Database) -> list[Folder]:
    excluded, offline = folders.exclusions(db), [path for path, _ in files.offline_directories(db)]
    return [
        Folder(
            os.fsdecode(root),
            has_content(root),
            [os.fsdecode(path) for path in excluded if is_within(path, root)],
            [os.fsdecode(path) for path in offline if path != root and is_within(path, root)],
        )
        for root in folders.roots(db)
    ]


def list_skipped(db: Database) -> list[Skipped]:
    """Files, and the directories inside a folder that could not be listed."""
    roots = folders.roots(db)
    unlisted = [
        (path, f"this folder is offline: {problem}")
        for path, problem in files.offline_directories(db)
        if path not in roots
    ]
    return [Skipped(os.fsdecode(path), reason) for path, reason in unlisted + files.skipped(db)]

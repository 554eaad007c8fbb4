"""The library's tables. Step n takes a library from version n to version n + 1."""

import sqlite3

APPLICATION_ID = int.from_bytes(b"ClpD")

# Every change to a photo, its files or its vectors gives it the current revision, so a reader
# can ask for what changed since it last looked.
_TOUCH = """
    UPDATE photos SET
        revision = (SELECT revision FROM counters),
        vanished = iif(EXISTS (SELECT 1 FROM files WHERE photo = {row}.photo),
                       NULL, CAST(strftime('%s') AS INTEGER)),
        last_seen_in = iif(EXISTS (SELECT 1 FROM files WHERE photo = {row}.photo),
                           NULL, (SELECT path FROM directories WHERE id = {row}.directory))
    WHERE id = {row}.photo;
"""

# `rescue` finds these by their place in the file.
FIRST_TABLES = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    # `generation` counts the changes that revisions can't describe, such as erased photos.
    "CREATE TABLE counters (revision INTEGER NOT NULL, generation INTEGER NOT NULL)",
    "INSERT INTO counters VALUES (0, 0)",
    # Paths are the file system's bytes, since they need not be valid UTF-8.
    "CREATE TABLE folders (path BLOB PRIMARY KEY)",
    # The inode and the time modified identify an excluded folder that is renamed or moved.
    "CREATE TABLE exclusions (path BLOB PRIMARY KEY, inode TEXT, modified TEXT)",
)

_VERSION_1 = (
    *FIRST_TABLES,
    """CREATE TABLE directories (
        id INTEGER PRIMARY KEY,
        path BLOB NOT NULL UNIQUE,
        listing BLOB,  -- a hash of its files' names and stamps
        mount INTEGER NOT NULL,  -- 1 if another drive starts here, 2 if it is a link
        problem TEXT  -- why it is offline
    )""",
    """CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        content BLOB NOT NULL UNIQUE,  -- SHA-256
        size INTEGER NOT NULL,
        taken INTEGER NOT NULL,  -- seconds since 1970 on the camera's clock
        camera TEXT NOT NULL,
        format TEXT NOT NULL,
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0,
        vanished INTEGER,  -- when its last file went
        last_seen_in BLOB
    )""",
    "CREATE INDEX photos_by_size ON photos (size)",
    "CREATE INDEX photos_by_revision ON photos (revision)",
    "CREATE INDEX vanished_photos ON photos (vanished) WHERE vanished IS NOT NULL",
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        directory INTEGER NOT NULL REFERENCES directories,
        name BLOB NOT NULL,
        size INTEGER NOT NULL,
        modified INTEGER NOT NULL,
        changed INTEGER NOT NULL,  -- -1 for a cloud placeholder
        checked INTEGER NOT NULL,  -- it has been read with this stamp
        photo INTEGER REFERENCES photos,
        skipped TEXT,
        UNIQUE (directory, name)
    )""",
    "CREATE INDEX files_by_photo ON files (photo)",
    "CREATE INDEX unchecked_files ON files (id) WHERE NOT checked",
    "CREATE INDEX skipped_files ON files (id) WHERE skipped IS NOT NULL",
    """CREATE TABLE thumbnails (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
        jpeg BLOB NOT NULL
    )""",
    """CREATE TABLE vectors (
        photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        model BLOB NOT NULL,  -- the fingerprint of the image tower and its preprocessing
        exact INTEGER NOT NULL,
        vector BLOB NOT NULL,  -- little-endian float16
        PRIMARY KEY (photo, model)
    )""",
    "CREATE INDEX vectors_by_model ON vectors (model, exact, photo)",
    f"""CREATE TRIGGER file_linked AFTER UPDATE OF photo ON files BEGIN
        {_TOUCH.format(row="old")} {_TOUCH.format(row="new")}
    END""",
    f"CREATE TRIGGER file_removed AFTER DELETE ON files BEGIN {_TOUCH.format(row='old')} END",
)

_VERSION_2 = (
    # Filled by the search for duplicates.
    """CREATE TABLE sketches (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
        sketch BLOB NOT NULL,  -- 8 by 8 pixels of grey
        captured TEXT  -- as `capture_of` gives it; NULL if not read yet
    )""",
)

MIGRATIONS = [_VERSION_1, _VERSION_2]


def upgrade(connection: sqlite3.Connection, version: int) -> None:
    """Take every step from `version` on, or none."""
    connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    connection.execute("PRAGMA journal_mode = WAL")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for step in MIGRATIONS[version:]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

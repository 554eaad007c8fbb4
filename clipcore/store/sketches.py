"""What the search for duplicates reads, and what it remembers for the next time."""

from array import array
from collections.abc import Sequence

from clipcore.store.database import Database

_PRESENT = "FROM photos LEFT JOIN sketches ON sketches.photo = id WHERE vanished IS NULL"


def lacking(db: Database) -> "array[int]":
    return db.ids(f"SELECT id {_PRESENT} AND sketch IS NULL")


def add(db: Database, sketches: Sequence[tuple[int, bytes]]) -> None:
    with db.writing(quietly=True):
        insert = "INSERT OR IGNORE INTO sketches SELECT id, ?, NULL FROM photos WHERE id = ?"
        db.run_many(insert, [(sketch, photo) for photo, sketch in sketches])


def best_first(db: Database) -> list[tuple[int, bytes, int, int, int, bool]]:
    """Rows of (id, sketch, width, height, taken, has a camera), without the RAW files."""
    return db.run(
        f"""SELECT id, sketch, width, height, taken, camera != '' {_PRESENT}
        AND format != 'RAW' AND sketch NOTNULL
        ORDER BY width * height DESC, camera != '' DESC, size DESC, id"""
    )


def captured(db: Database, photo: int) -> str | None:
    """None until it has been read."""
    return db.value("SELECT captured FROM sketches WHERE photo = ?", [photo])


def set_captured(db: Database, photo: int, moment: str) -> None:
    db.run("UPDATE sketches SET captured = ? WHERE photo = ?", [moment, photo])


def in_several_files(db: Database) -> list[int]:
    return db.column("SELECT photo FROM files WHERE photo NOTNULL GROUP BY 1 HAVING count(*) > 1")

"""Damages the library as a failing disk would."""

import sqlite3
from contextlib import closing

from clipcore.store.database import library_file


def spoil_table(name):
    """The library still opens. Whoever reads this table or its indexes finds the damage."""
    with closing(sqlite3.connect(library_file())) as db:
        query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size"
        pages = db.execute(f"{query} WHERE tbl_name = ? AND rootpage", [name]).fetchall()
    with library_file().open("r+b") as file:
        for page, size in pages:
            file.seek((page - 1) * size)
            file.write(b"\xa5" * size)

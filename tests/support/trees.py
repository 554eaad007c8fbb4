"""Folders of small files, and results for them that need no model."""

import os
import shutil
import stat
from pathlib import Path

from clipcore.zeroshot.classifier import Classification
from clipcore.zeroshot.scores import Score

LONG_AGO = 1_500_000_000_123_456_789


def write(path, data=None):
    """Each path gets bytes of its own, and an old date."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(path) if data is None else data)
    os.utime(path, ns=(LONG_AGO, LONG_AGO))
    return path


def labelled(path, *labels):
    scores = [Score(label, 0.125, 0.75, True) for label in labels]
    return Classification(str(path), (*labels, "other")[0], bool(labels), list(labels), scores)


def tree(*roots):
    """Every folder, and every file's bytes, date and permissions, hidden ones included."""
    found = {}
    for path in (path for root in roots for path in root.rglob("*")):
        about = path.lstat()
        is_file = stat.S_ISREG(about.st_mode)
        found[path] = (path.read_bytes(), about.st_mtime_ns, about.st_mode) if is_file else None
    return found


def contents(found):
    return {file[0] for file in found.values() if file}


def listed(root):
    return sorted(str(path.relative_to(root)) for path, file in tree(root).items() if file)


def trash_into(folder):
    """Stands in for the system's trash."""
    folder.mkdir(exist_ok=True)
    return lambda path: shutil.move(path, f"{folder}/{len(listed(folder))} {Path(path).name}")

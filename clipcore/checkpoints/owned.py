"""The models that ClipDesk downloaded, which are the only ones that it may delete."""

from dataclasses import replace
from pathlib import Path

from clipcore.checkpoints import hub
from clipcore.errors import CheckpointError, describe
from clipcore.folders import data_folder


def record(name: str, commit: str) -> None:
    """One empty file for each revision, so that two processes can't lose each other's."""
    try:
        marks = _marks(name)
        marks.mkdir(parents=True, exist_ok=True)
        (marks / commit).touch()
    except OSError:
        pass  # The model still works, and is merely never offered for deletion.


def names() -> list[str]:
    recorded = {f"{mark.parts[-3]}/{mark.parts[-2]}" for mark in _marks("").glob("*/*/*")}
    return sorted(name for name in recorded if _commits(name))


def size_on_disk(name: str) -> int:
    """The bytes of a hub model in the cache, whoever downloaded it."""
    snapshots = hub.cached_repository(name).glob("snapshots/*/*")
    return sum(file.stat().st_size for file in {f.resolve() for f in snapshots if f.is_file()})


def delete(name: str) -> None:
    from huggingface_hub import scan_cache_dir

    commits = _commits(name)
    if not commits:
        raise CheckpointError(f"ClipDesk did not download {name}, so it leaves it alone.")
    try:
        cache = scan_cache_dir(hub.cached_repository(name).parent)
        # A copy of a repository under another name has the same commits.
        ours = frozenset(repo for repo in cache.repos if repo.repo_id == name)
        replace(cache, repos=ours).delete_revisions(*commits).execute()
        if _commits(name):  # huggingface_hub only logs what it could not remove.
            raise OSError("its files are in use or protected")
        for commit in commits:
            (_marks(name) / commit).unlink()
    except OSError as error:
        raise CheckpointError(f"{name} could not be deleted: {describe(error)}.") from error


def _marks(name: str) -> Path:
    return data_folder() / "downloads-v1" / name


def _commits(name: str) -> list[str]:
    snapshots = hub.cached_repository(name) / "snapshots"
    return [mark.name for mark in _marks(name).glob("*") if (snapshots / mark.name).is_dir()]

"""Downloads a model into the Hugging Face cache. This is ClipDesk's only use of the network."""

import contextlib
import errno
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from clipcore import child
from clipcore.atomic import set_aside
from clipcore.checkpoints import hub, huggingface, layout, open_clip, owned
from clipcore.errors import Cancelled, CheckpointError, describe
from clipcore.folders import why_unwritable

log = logging.getLogger(__name__)

_SECONDS_TO_CONNECT = 30


@dataclass(frozen=True)
class DownloadProgress:
    name: str
    done: int  # Bytes, as is `total`.
    total: int


class Download:
    """One attempt. It runs in a child process, so even a stalled connection stops at once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._cancelled = False
        # The Xet client reports progress in another way, and keeps a second cache.
        self._child = child.Child(HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_TELEMETRY="1")

    def run(self, progress: Callable[[DownloadProgress], None] | None = None) -> Path:
        """Fetch the files that are missing, and return the model's folder."""
        repository = hub.cached_repository(self._name)
        parts_of_others = set(repository.glob("blobs/*.incomplete"))
        try:
            return self._child.call(_download, self._name, repository.parent, on_report=progress)
        except child.ChildDied as error:
            if self._cancelled:
                raise Cancelled(f"The download of {self._name} was cancelled.") from error
            raise
        finally:
            self._child.close()
            for part in set(repository.glob("blobs/*.incomplete")) - parts_of_others:
                with contextlib.suppress(OSError):
                    part.unlink()

    def cancel(self) -> None:
        """From any thread: make `run` raise `Cancelled`."""
        self._cancelled = True
        self._child.close()


def fetched(name: str, progress: Callable[[DownloadProgress], None] | None) -> Path:
    """The folder for a canonical name, once the model is on disk."""
    return hub.find(name) or Download(name).run(progress)


def _download(name: str, cache: Path) -> Path:
    from huggingface_hub import errors

    try:
        return _fetch_model(name, cache)
    except CheckpointError:
        raise
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
            raise CheckpointError(
                f"Hugging Face has no model {name} that you may download. Check the name; for a "
                "private or gated model, sign in with `hf auth login`."
            ) from error
        raise CheckpointError(f"{name} could not be downloaded{_cause(error, cache)}") from error


def _cause(error: Exception, cache: Path) -> str:
    number = getattr(error, "errno", None)
    if number in (errno.ENOSPC, errno.EDQUOT):  # Its part has been deleted, so there is room now.
        return f" to {cache}. Its disk is full. Free some space, then try again."
    if number and (advice := why_unwritable(cache, "HF_HUB_CACHE")):
        return f" to {cache}. {advice}"
    return f": {describe(error)}. Check your connection, then try again."


def _fetch_model(name: str, cache: Path) -> Path:
    from huggingface_hub import constants, get_session, hf_hub_download, list_repo_files

    for file in hub.damaged_weights(name):
        kept = set_aside(file.resolve())
        log.warning("The weights of %s were damaged or cut short, and are now %s.", name, kept)
    # With no connection this fails at once, where the calls below would try again for 23 seconds.
    get_session().head(constants.ENDPOINT, timeout=_SECONDS_TO_CONNECT)
    fetch: Callable[..., Any] = partial(hf_hub_download, name, cache_dir=cache)
    present = set(list_repo_files(name))
    layout.refuse_incomplete(name, present)
    names = layout.layout_of(present)
    config = Path(fetch(names.config))
    # Refuse another kind of model before its gigabytes.
    (open_clip if names is layout.OPEN_CLIP else huggingface).read_config(config)

    weights = [str(layout.first_of(names.weights, present))]
    if weights[0].endswith(".json"):
        weights = [shard.name for shard in layout.shards_of(Path(fetch(weights[0])))]
    small = present & {*names.preprocessing, *layout.TOKENIZER_FILES}
    # The weights come last, so a model that has them has everything.
    files = [fetch(file, dry_run=True) for file in [*sorted(small), *weights]]
    needed = [file for file in files if file.will_download]
    ours = all(file.will_download for file in files if file.filename in weights)

    counter = _byte_counter(name, sum(file.file_size or 0 for file in needed))
    for file in files:
        fetch(file.filename, tqdm_class=counter)
        if ours and file.filename == weights[0]:
            owned.record(name, config.parent.name)
    return config.parent


def _byte_counter(name: str, total: int) -> type:
    """A progress bar class for huggingface_hub that reports one sum over all files."""
    from tqdm import tqdm

    done = 0
    child.report(DownloadProgress(name, done, total))

    class Counter(tqdm):  # type: ignore[misc]
        def update(self, n: float = 1) -> None:
            nonlocal done
            done += int(n)
            child.report(DownloadProgress(name, done, total))

    return Counter

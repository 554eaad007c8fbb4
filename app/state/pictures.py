"""Makes thumbnails and previews for the photos that are on screen."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from app.state.events import Event
from app.state.photos import Photo
from app.state.worker import Post, Steps, Worker, once
from clipcore.errors import ImageError
from clipcore.runtime import previews
from clipcore.runtime.decoders import Decoders
from clipcore.store.lookup import LibraryPhoto

Rendered = tuple[Photo, bytes | ImageError]


class Pictures:
    """It needs no model, so photos show while one is still downloading. Pictures are JPEGs."""

    def __init__(self, post: Post) -> None:
        self.thumbnails: dict[int, bytes] = {}
        self.thumbnail_ready: Event[[]] = Event()
        self.preview_ready: Event[[Photo, bytes]] = Event()
        self.failed: Event[[Photo, str]] = Event()
        self._worker, self._decoders = Worker("pictures", post), Decoders()
        self._wanted: dict[Hashable, set[int]] = {}

    def want_thumbnails(self, view: Hashable, photos: Sequence[Photo]) -> None:
        ids = {photo.id for photo in photos}
        if not ids <= self._wanted.get(view, set()):
            self._wanted[view] = ids
            steps = self._render(previews.thumbnail, photos, skip=self.thumbnails.__contains__)
            self._worker.submit(("thumbnails", view), steps, self._take_thumbnail)

    def want_preview(self, photo: Photo) -> None:
        steps = self._render(previews.preview, [photo], skip=lambda _: False)
        self._worker.submit("preview", steps, self._take_preview, priority=1)

    def render(self, path: Path, show: Callable[[bytes], object]) -> None:
        """A preview of any file. If it can't be read, whatever is on screen stays."""
        steps = once(lambda: self._decoders.call(previews.preview, path))
        self._worker.submit("render", steps, show, priority=1, on_error=lambda _: None)

    def make(self, make_file: Callable[[], bytes], use: Callable[[bytes], object]) -> None:
        self._worker.submit("make", once(make_file), use, priority=1)

    def close(self) -> None:
        self._worker.stop()
        self._decoders.close()
        self._worker.join()

    def _render(
        self,
        render: Callable[[Path | bytes], bytes],
        photos: Sequence[Photo],
        skip: Callable[[int], bool],
    ) -> Steps[Rendered]:
        for photo in photos:
            source = photo.source
            if isinstance(source, LibraryPhoto):
                if not source.online:  # Opening a cloud placeholder would download it.
                    continue
                source = Path(source)
            if not skip(photo.id):
                try:
                    yield photo, self._decoders.call(render, source)
                except ImageError as error:
                    yield photo, error

    def _take_thumbnail(self, rendered: Rendered) -> None:
        photo, picture = rendered
        for wanted in self._wanted.values():
            wanted.discard(photo.id)
        if isinstance(picture, ImageError):
            self.failed.emit(photo, str(picture))
        else:
            self.thumbnails[photo.id] = picture
            self.thumbnail_ready.emit()

    def _take_preview(self, rendered: Rendered) -> None:
        photo, picture = rendered
        if not isinstance(picture, ImageError):
            self.preview_ready.emit(photo, picture)
        elif photo.id not in self.thumbnails:  # One whose drive was unplugged keeps its scores.
            self.failed.emit(photo, str(picture))

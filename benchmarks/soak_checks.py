"""Compares what the soak's window shows with a fresh computation."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import soak_oracle
from clipcore.child import Child
from clipcore.folders import data_folder
from clipcore.library.library import Library
from clipcore.library.ranking import RESCORED

# Precisions differ by less than these. Another label, model or photo differs by more.
_COSINE, _LEAST_LIKENESS = 0.01, 0.95


class Checks:
    def __init__(self, user, folder, draw):
        self._user, self._desk, self._draw = user, user.desk, draw
        self._oracle = Child(CLIPCORE_HOME=str(folder / "oracle"))
        self.oracle_pid = self._oracle.pid

    def close(self):
        self._oracle.close()

    def classified(self):
        """Returns how many images were compared."""
        user, session, definition = self._user, self._desk.session, self._desk.labels.scored
        user.window.show_page("Classify")
        user.wait(lambda: not session.scanning)
        session.resume()
        user.wait(lambda: not (session.scanning or session.encoding or session.reading))
        user.wait(lambda: not session.jobs.worker.has("rank"))
        ranking, grid = session.ranking, user.page.grid
        shown = [grid.photo_at(position).id for position in range(grid.cells.count)]
        assert sorted(shown) == sorted(session.photos), "The grid has other images than the page."
        assert not ranking.waiting, f"{ranking.waiting} images were never encoded."
        assert bool(ranking.scorer) == bool(definition.labels), "Scores are missing or left over."
        if not (shown and ranking.scorer):
            return 0
        assert ranking.scorer.definition == definition, "The scores are for an older classifier."

        files = [p for p in session.photos.values() if isinstance(p.source, Path)]
        if sample := self._draw.sample(files, min(3, len(files))):
            fresh = self._ask(soak_oracle.encode, [photo.source for photo in sample])
            likeness = np.sum(fresh * [ranking.vector_of(photo.id) for photo in sample], axis=1)
            assert likeness.min() > _LEAST_LIKENESS, f"A vector is not its photo's: {likeness}"
        vectors = [ranking.vector_of(image) for image in shown]
        cosines, logits = self._ask(soak_oracle.score, definition, vectors)
        chosen = logits[np.arange(len(shown)), ranking.verdicts["best"][shown]]
        slack = 2 * _COSINE * self._desk.models.model.info.scale
        assert (logits.max(axis=1) - chosen).max() < slack, "An image is under the wrong label."
        bars = {score.label: score.cosine for score in user.bars}
        expected = dict(
            zip(definition.names, cosines[shown.index(session.selected.id)], strict=True)
        )
        assert bars.keys() == expected.keys(), f"The bars are for other labels: {bars}"
        assert all(abs(bars[n] - expected[n]) < _COSINE for n in bars), f"{bars} != {expected}"
        return len(shown)

    def found(self):
        """With indexing paused. Returns how many photos were compared."""
        user, desk, page = self._user, self._desk, self._user.window.library
        user.window.show_page("Library")
        landed = []  # A pause lets the batch in flight be saved, and a change waits for that.
        desk.indexer.change(landed.append)
        user.wait(lambda: landed)
        user.rest(2.5)  # The window looks for changes once a second, and is given no hint.
        user.wait(lambda: not desk.search.busy)
        query, answer = desk.search.query, desk.search.answer
        assert answer and answer.query == query, f"No answer to {query}: {desk.search.error}"
        assert query.text == page.bar.words.text(), "The query is not what was typed."
        cosines, photos = self._ask(soak_oracle.search, desk.choice.precision, data_folder(), query)
        ids = page.grid.ids.tolist()
        if query.is_browsing:
            assert ids == list(cosines), "Browsing shows other photos than the library has."
        else:
            assert set(ids) <= cosines.keys(), "A photo that has gone is still shown."
            wanted = min(len(cosines), answer.results.matches + RESCORED)
            assert len(ids) == wanted, f"{len(ids)} photos are shown for {query}, not {wanted}."
            fresh = np.array([cosines[photo] for photo in ids])
            error = np.abs(fresh - answer.results.cosines).max(initial=0)
            assert error < 2 * _COSINE, f"The cosines are off by {error} for {query}."
        for position in page.grid.visible_positions() if page.grid.isVisible() else ():
            digest = photos[ids[position]].sha256
            user.wait(lambda: page.grid.tile(position).key == digest)  # noqa: B023
        return len(ids)

    def indexed(self, files):
        """The library comes to hold these files' contents and no others."""
        contents = {hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
        overview, indexer = self._desk.overview, self._desk.indexer
        with Library() as library:
            self._user.wait(
                lambda: (
                    not (indexer.progress or overview.status.pending)
                    and {hit.sha256 for hit in library.search()} == contents
                    and overview.status.covered == len(contents)
                )
            )
        return len(contents)

    def _ask(self, function, *arguments):
        with ThreadPoolExecutor(1) as pool:  # So that the window goes on meanwhile.
            answer = pool.submit(self._oracle.call, function, self._desk.choice.model, *arguments)
            self._user.wait(answer.done)
        return answer.result()

"""Which copies of each group of duplicates the user keeps."""

from collections.abc import Sequence
from itertools import accumulate

from clipcore.library.duplicates import Copy, Duplicates


class Keepers:
    """Copies are numbered through all groups. Every group always keeps at least one."""

    def __init__(self, groups: Sequence[Duplicates]) -> None:
        self.groups = groups
        self.copies = [copy for group in groups for copy in group.copies]
        self._firsts = [0, *accumulate(len(group.copies) for group in groups)]
        self._group_of = [at for at, group in enumerate(groups) for _ in group.copies]
        self.doomed: set[int] = set()
        for first in self._firsts[:-1]:
            best = self.copies[first]
            if best.online:  # One that has a sidecar, RAW file or clip that the best lacks stays.
                others = self._positions(first)[1:]
                self._doom([at for at in others if self.copies[at].companions <= best.companions])

    def toggle(self, position: int) -> bool:
        """Returns whether it could."""
        if position in self.doomed:
            self.doomed.remove(position)
            return True
        if len(self._kept(position)) > 1:
            self._doom([position])
        return position in self.doomed

    def keep_only(self, position: int) -> None:
        self._doom(self._positions(position))
        self.doomed.discard(position)

    def keep_all(self, position: int) -> None:
        self.doomed.difference_update(self._positions(position))

    def choices(self) -> list[tuple[Copy, list[Copy]]]:
        return [
            (
                self._kept(first)[0],
                [self.copies[at] for at in self._positions(first) if at in self.doomed],
            )
            for first in self._firsts[:-1]
        ]

    def _doom(self, positions: Sequence[int]) -> None:
        self.doomed.update(at for at in positions if self.copies[at].online)

    def _kept(self, position: int) -> list[Copy]:
        return [self.copies[at] for at in self._positions(position) if at not in self.doomed]

    def _positions(self, position: int) -> range:
        group = self._group_of[position]
        return range(self._firsts[group], self._firsts[group + 1])

"""Asks for a job again without starving it."""

from collections.abc import Callable


class Rerun:
    """A new job replaces the one in flight, so a steady stream of them would never answer."""

    def __init__(self, run: Callable[[], object], in_flight: Callable[[], bool]) -> None:
        self._run, self._in_flight = run, in_flight
        self._owed = False

    def now(self) -> None:
        self._owed = False
        self._run()

    def soon(self) -> None:
        """Now, or once the job in flight has ended."""
        if self._in_flight():
            self._owed = True
        else:
            self.now()

    def job_ended(self) -> None:
        if self._owed:
            self.now()

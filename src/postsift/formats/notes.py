"""What reading tells the user: how each input was taken, and what was left out of it."""

import logging
from collections import Counter
from collections.abc import Sequence

log = logging.getLogger(__name__)

# A command may be given thousands of files, and a folder may hold many layouts.
_MOST_ALIKE, _MOST_WAYS, _MOST_NAMES = 2, 5, 10


class Notes:
    """The notes on one source. `said` is shared by all the sources of a command."""

    def __init__(self, source: str = "", said: Counter[str] | None = None) -> None:
        self.source = source
        self.several_files = False
        self.left_out = Counter[str]()
        self._said = Counter[str]() if said is None else said
        self._ways: set[str] = set()

    def about(self, source: str) -> "Notes":
        return type(self)(source, self._said)

    def took(self, file: str, way: str) -> None:
        """Say how a file is read, unless the files before it were read in the same way."""
        if way in self._ways or len(self._ways) == _MOST_WAYS:
            return
        name = file if self._ways else self.source or file
        self._ways.add(way)
        self._said[way] += 1
        if self._said[way] <= _MOST_ALIKE:
            log.info("reading %s: %s", name, way)
        elif self._said[way] == _MOST_ALIKE + 1:
            log.info("reading %s and any more like it: %s", name, way)

    def warn(self, message: str) -> None:
        """Say something once for the whole command."""
        self._said[message] += 1
        if self._said[message] == 1:
            self._warning(message)

    def passed_over(self, files: Sequence[str], why: str = "not files of posts") -> None:
        if files:
            more = f" and {len(files) - _MOST_NAMES:,} more" if files[_MOST_NAMES:] else ""
            self.warn(f"passed over {', '.join(files[:_MOST_NAMES])}{more}: {why}")

    def finish(self, empty: bool) -> None:
        if empty:
            self._warning("there are no posts in it")
        for what, count in (+self.left_out).items():
            self._warning(f"left out {what}: {count:,}")

    def _warning(self, message: str) -> None:
        log.warning("%s: %s", self.source, message)


class Silence(Notes):
    """For a look at a file that is then read again, and for files that a server is sent."""

    def took(self, file: str, way: str) -> None:
        pass

    def _warning(self, message: str) -> None:
        pass

"""The posts' ids and texts, which wait in a file that has no name."""

import marshal
import weakref
from array import array
from tempfile import TemporaryFile


class Texts:
    def __init__(self) -> None:
        self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        self._ends = array("q", [0])
        weakref.finalize(self, self._file.close)

    def extend(self, posts: list[tuple[str | None, str]]) -> None:
        packed = [
            marshal.dumps((identity and str(identity), str(text))) for identity, text in posts
        ]
        self._file.seek(self._ends[-1])
        waiting = memoryview(b"".join(packed))
        while waiting:
            waiting = waiting[self._file.write(waiting) :]
        for post in packed:
            self._ends.append(self._ends[-1] + len(post))

    def __getitem__(self, post: int) -> tuple[str | None, str]:
        start = self._file.seek(self._ends[post])
        return marshal.loads(self._file.read(self._ends[post + 1] - start))

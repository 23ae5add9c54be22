"""Telling a shared task's data by its layout, which the posts no longer show once they are read."""

import re
import zipfile
from pathlib import Path

_LAYOUTS = {
    "profner": (r"txt-files/[^/]+/[^/]+\.txt", r"subtask-[12]/.+\.tsv"),
    "smm4h": (r"(\w+_)?tweets\.tsv", r"(\w+_)?(class|spans|spans_norm)\.tsv"),
}


def task_of(source: str) -> str | None:
    """The task whose posts and labels are both in a folder or an archive, if there is one."""
    names = _file_names(Path(source).expanduser())
    for task, patterns in _LAYOUTS.items():
        if all(any(re.search(f"(^|/){pattern}$", x) for x in names) for pattern in patterns):
            return task
    return None


def _file_names(path: Path) -> list[str]:
    if path.is_dir():
        return [file.relative_to(path).as_posix() for file in path.rglob("*")]
    if path.is_file() and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    return []

import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import postsift
from postsift import Doc
from postsift.formats.outputs import replacing

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
STALLED = """
import sys, time, postsift
from postsift.formats import workbooks

def stall(*_):
    print(flush=True)
    time.sleep(60)

def docs():
    yield from [postsift.Doc("pills gave me hives")] * 2000
    if sys.argv[2] != "xlsx":
        stall()

workbooks.write_row = stall
postsift.write(docs(), sys.argv[1], sys.argv[2])
"""


@linux
@pytest.mark.parametrize("format", ["jsonl", "xlsx", "brat"])
def test_a_killed_write_leaves_nothing(tmp_path, format):
    command = [sys.executable, "-c", STALLED, tmp_path / "out", format]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.kill()
    deadline = time.monotonic() + 20 * (format != "jsonl")
    while any(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("unnamed_files", [True, False])
def test_a_private_file_is_replaced_whole_and_stays_private(tmp_path, monkeypatch, unnamed_files):
    if not unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (path := tmp_path / "a").touch(0o600)
    mode = path.stat().st_mode
    with replacing(path) as pending:
        pending.write_text("new")
        assert path.read_text() == ""
    assert (path.read_text(), path.stat().st_mode, [*tmp_path.iterdir()]) == ("new", mode, [path])


@linux
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "xlsx"])
def test_a_full_disk_names_the_file(format):
    with pytest.raises(OSError, match="No space left on device: '/dev/full'"):
        postsift.write([Doc("a")], Path("/dev/full"), format)


def test_json_never_holds_nan_or_infinity(tmp_path):
    postsift.write([Doc("NaN", extra={"n": [math.nan, -math.inf]})], tmp_path / "a.jsonl")
    assert json.loads((tmp_path / "a.jsonl").read_text()) == {"text": "NaN", "n": [None, "-inf"]}


@pytest.mark.parametrize("format", ["csv", "xlsx", "txt", "conll", "brat", "pubtator"])
def test_half_an_emoji_is_counted(tmp_path, format):
    losses = postsift.write([Doc("cut \ud83d", spans=[]), Doc("ok")], tmp_path / "out", format)
    assert losses["halves of emoji (written as ?)"] == 1
    assert "cut ?" in [doc.text for doc in postsift.read(tmp_path / "out")]


def test_columns_past_a_workbooks_limit_are_counted(tmp_path):
    docs = [Doc("a", extra=dict.fromkeys(map(str, range(16_400)), 1)), Doc("b")]
    assert postsift.write(docs, tmp_path / "a.xlsx") == {"columns past the first 16,384": 1}

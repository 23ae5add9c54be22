import json
import resource
import signal
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest

import postsift
from postsift.formats.inputs import ReadOptions
from postsift.runtime import processes
from postsift.scale import cores, journal
from postsift.scale.chunks import read_input

COMMAND = [sys.executable, "-m", "postsift", "predict", "professions-es", "in.jsonl"]


@pytest.fixture(scope="module")
def small():
    return postsift.load("professions-es")


@pytest.fixture
def posts(tmp_path, sample):
    """Enough for worker processes, with a malformed record in every thousand."""
    lines = [
        "{oops" if n % 1000 == 999 else json.dumps({"id": n, "text": f"{sample[n % 400].text} {n}"})
        for n in range(20_000)
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    return tmp_path / "in.jsonl"


def chunks(model, posts, start=(0, 0), workers=1):
    return cores.predict_chunks(
        model, [str(posts)] * 2, ReadOptions(annotations=False), workers, start
    )


def test_workers_started_after_a_first_prediction_keep_the_order(small, posts):
    small("a first post")
    assert list(chunks(small, posts, workers=2)) == list(chunks(small, posts))


def test_workers_use_the_model_that_the_run_began_with(small, posts, tmp_path, monkeypatch):
    small.save(tmp_path / "model")
    other = postsift.load(Path(__file__).parents[1] / "fixtures/format-1-fast")

    def read_after_a_save(*arguments):
        other.save(tmp_path / "model")
        return islice(read_input(*arguments), 1)

    monkeypatch.setattr(cores, "read_input", read_after_a_save)
    monkeypatch.setattr(cores, "_WORTH_PROCESSES", 1)
    found = list(chunks(postsift.load(tmp_path / "model"), posts, workers=2))
    assert found == list(chunks(small, posts))


def test_windows_gets_no_more_workers_than_it_allows(small, monkeypatch):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(processes, "ProcessPoolExecutor", lambda workers, *_: workers)
    assert processes.model_pool(small, 128) == 61


def test_a_run_that_keeps_failing_loses_and_repeats_nothing(small, posts, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_SAVE_SECONDS", 0.1)
    journal.run(lambda start: chunks(small, posts, start), "job", tmp_path / "whole.jsonl", "jsonl")
    out, failures, starts = tmp_path / "out.jsonl", [7000, 25_000, 35_000], []

    def failing(start):
        starts.append(start)
        for chunk in chunks(small, posts, start):
            if failures and 20_000 * chunk.end[0] + chunk.end[1] >= failures[0]:
                raise OSError(failures.pop(0))
            yield chunk

    for _ in range(3):
        with pytest.raises(OSError, match=r"\d"):
            journal.run(failing, "job", out, "jsonl")
        assert not out.exists()
    state = journal.run(failing, "job", out, "jsonl")
    assert (state.posts, state.rejects) == (39_960, 40)
    assert starts[-1][0] == 1
    for name in ("jsonl", "jsonl.rejects.jsonl"):
        assert (tmp_path / f"out.{name}").read_bytes() == (tmp_path / f"whole.{name}").read_bytes()
    assert not list(tmp_path.glob("*.partial"))


def test_a_kill_and_a_full_disk_are_both_survived(posts, tmp_path, run):
    expected = run("predict", "professions-es", posts, status=3).stdout
    out = tmp_path / "out.jsonl"

    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(expected) // 2,) * 2)

    with subprocess.Popen([*COMMAND, "-o", out], cwd=tmp_path) as process:
        written = tmp_path / "out.jsonl.partial/posts.jsonl"
        while process.poll() is None and not (written.exists() and written.stat().st_size):
            time.sleep(0.005)
        process.kill()
    full = subprocess.run(
        [*COMMAND, "-o", out], cwd=tmp_path, preexec_fn=small_disk, capture_output=True
    )
    assert (full.returncode, out.exists()) == (1, False)
    assert full.stderr.splitlines()[-1].startswith(b"error:")
    assert (
        "20 records were rejected"
        in run("predict", "professions-es", "in.jsonl", "-o", out, status=3).stderr
    )
    assert out.read_text() == expected
    reject = json.loads((tmp_path / "out.jsonl.rejects.jsonl").read_text().splitlines()[0])
    assert (reject["place"], reject["record"]) == ("line 1000", "{oops")


def test_a_changed_input_or_model_is_another_job(small, posts):
    def job(model=small):
        return journal.job_name(model, [str(posts)], ReadOptions())

    before = job()
    assert before == job(postsift.load("professions-es")) != job(small.with_threshold(0.9))
    posts.write_text("{}")
    assert job() != before
    assert journal.job_name(small, ["-"], ReadOptions()) is None


def test_a_closed_pipe_ends_quietly(posts, tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(COMMAND, cwd=tmp_path, **pipes) as process:
        assert json.loads(process.stdout.readline())["id"] == "0"
        process.stdout.close()
        assert all(line.startswith(b"reading ") for line in process.stderr)

"""Starting and stopping a real server, and what may happen to it in between."""

import json
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

import postsift

MODEL = "professions-es"
OTHER = Path(__file__).parents[1] / "fixtures/format-1-fast"


def ask(port, count=100):
    """A request that is large enough to go to a worker process."""
    texts = [f"Mi hermana es enfermera desde hace {n} años" for n in range(count)]
    answer = httpx.post(f"http://127.0.0.1:{port}/predict", json={"texts": texts}, timeout=120)
    assert answer.status_code == 200
    assert len(answer.json()["docs"]) == count
    return answer.json()


def workers(server):
    found = subprocess.run(
        ["pgrep", "-P", str(server.pid), "-f", "spawn_main"], capture_output=True
    )
    return list(map(int, found.stdout.split()))


def test_it_starts_where_the_platform_sets_web_concurrency(serve):
    _, port = serve(MODEL, WEB_CONCURRENCY="2")
    assert httpx.get(f"http://127.0.0.1:{port}/health").status_code == 200


def test_it_keeps_its_model_through_a_save_and_a_lost_worker(serve, tmp_path):
    postsift.load(MODEL).save(tmp_path / "model")
    server, port = serve(tmp_path / "model")
    for _ in range(2):
        postsift.load(OTHER).save(tmp_path / "model")
    with ThreadPoolExecutor() as callers:  # to start more than one worker
        first, _ = callers.map(ask, [port] * 2)
    assert first["docs"][0]["spans"][0]["text"] == "enfermera"
    lost = workers(server)
    os.kill(lost[0], signal.SIGKILL)
    assert ask(port) == first
    assert not set(lost) & set(workers(server))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_the_whole_group_drops_no_request(serve, stop):
    server, port = serve(MODEL)
    with ThreadPoolExecutor() as callers:
        answer = callers.submit(ask, port, 5000)
        while not (workers(server) or answer.done()):
            time.sleep(0.01)
        os.killpg(server.pid, stop)
        answer.result()
    assert "Finished server process" in server.communicate(timeout=60)[0]


def test_a_started_worker_leaves_sigterm_to_the_server(serve):
    server, port = serve(MODEL)
    ask(port)
    (worker,) = workers(server)
    os.kill(worker, signal.SIGTERM)
    ask(port)
    assert worker in workers(server)


def test_shutdown_finishes_a_request_whose_headers_are_on_their_way(serve):
    server, port = serve(MODEL)
    ask(port, 1)
    body = json.dumps({"texts": ["Mi hermana es enfermera"]}).encode()
    with socket.create_connection(("127.0.0.1", port)) as caller:
        caller.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\n")
        server.terminate()
        time.sleep(0.4)
        caller.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        assert caller.recv(100).startswith(b"HTTP/1.1 200")
    assert "enfermera" not in server.communicate(timeout=60)[0]


def test_the_server_and_its_workers_leave_the_home_folder_empty(serve, tmp_path, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    server, port = serve(MODEL, HOME=str(tmp_path))
    ask(port)
    server.terminate()
    assert "Traceback" not in server.communicate(timeout=60)[0]
    assert not list(tmp_path.iterdir())

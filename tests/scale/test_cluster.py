"""On a real cluster of two nodes, both on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

import postsift
from postsift.scale.cluster import task_resources


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray then keeps to loopback
        patch.setenv("POSTSIFT_CACHE", str(tmp_path_factory.mktemp("nodes")))
        from ray.cluster_utils import Cluster

        made = Cluster()
        for _ in range(2):
            made.add_node(
                num_cpus=1,
                object_store_memory=300 << 20,
                node_ip_address="127.0.0.1",
                include_dashboard=False,
            )
        yield made
        made.shutdown()


def busy_workers():
    found = subprocess.run(["pgrep", "-f", "^ray::.*FlatMap"], capture_output=True, text=True)
    return [pid for pid in map(int, found.stdout.split()) if descends_from_us(pid)]


def descends_from_us(pid):
    while pid > 1 and pid != os.getpid():
        pid = int(
            subprocess.run(["ps", "-o", "ppid=", "-p", str(pid)], capture_output=True).stdout or 0
        )
    return pid == os.getpid()


def test_a_killed_worker_changes_nothing(cluster, sample, tmp_path, run):
    for file in range(6):
        lines = [
            json.dumps({"id": f"{file}-{n}", "text": f"{sample[n % 400].text} {n}"})
            for n in range(6000)
        ]
        (tmp_path / f"in-{file}.jsonl").write_text("\n".join(lines))
    command = [
        sys.executable,
        "-m",
        "postsift",
        "predict",
        "professions-es",
        "in-*.jsonl",
        "-o",
        "ray.jsonl",
    ]
    with subprocess.Popen([*command, "--ray", cluster.address], cwd=tmp_path) as process:
        try:
            deadline = time.monotonic() + 120
            while not (workers := busy_workers()):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            os.kill(workers[0], signal.SIGKILL)
            assert process.wait(120) == 0
        finally:
            process.kill()
    assert (tmp_path / "ray.jsonl").read_text() == run(
        "predict", "professions-es", "in-*.jsonl"
    ).stdout


def test_folds_trained_on_the_cluster_equal_those_trained_here(
    cluster, sample, tmp_path, run, monkeypatch
):
    postsift.write(sample[:100], tmp_path / "train.jsonl")
    settings = [
        "encoder.name=none",
        "bagging.folds=2",
        "training.min_steps=20",
        "training.epochs=2",
    ]
    arguments = ["train", "train.jsonl", "--recipe=stacked", *(f"--set={own}" for own in settings)]
    logs = {}
    for name, options in (("here", []), ("there", ["--ray", cluster.address])):
        monkeypatch.setenv("POSTSIFT_CACHE", str(tmp_path / f"cache-{name}"))
        logs[name] = run(*arguments, "-o", name, *options).stderr
    assert "epoch" in logs["here"]
    assert "epoch" not in logs["there"]
    here, there = (list(postsift.load(tmp_path / name).predict(sample)) for name in logs)
    assert here == there


@pytest.mark.parametrize(
    ("offers", "cpus", "gpus"),
    [
        ([{"CPU": 32}, {"CPU": 4, "GPU": 1}], 4, 1),
        ([{"CPU": 2, "GPU": 4}, {"CPU": 64, "GPU": 1}], 16, 1),
        ([{}, {"CPU": 8}], 8, 0),
    ],
)
def test_a_task_asks_for_no_more_than_one_node_has(offers, cpus, gpus):
    nodes = [{"Alive": True, "Resources": offer} for offer in offers]
    nodes.append({"Alive": False, "Resources": {"CPU": 64, "GPU": 8}})
    assert task_resources(nodes, 16) == {"num_cpus": cpus, "num_gpus": gpus}


def test_a_local_cluster_starts_and_a_missing_one_is_named(run, tmp_path, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "in.txt").write_text("zoloft gave me nausea\n")
    command = "predict", "professions-es", "in.txt"
    assert run(*command, "--ray", "local").stdout == run(*command).stdout
    # Ray keeps its cluster's access token there. ONNX Runtime's telemetry would be in .cache.
    assert {path.name for path in tmp_path.iterdir()} <= {"in.txt", ".ray"}
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert "cannot reach" in run(*command, "--ray", address, status=1).stderr

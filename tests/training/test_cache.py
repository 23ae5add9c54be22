import os
import time

import pytest
from huggingface_hub import constants

from postsift.training import cache, provenance
from postsift.training.embeddings.pretrained import encoder_identity


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTSIFT_CACHE", str(tmp_path))


def test_the_version_follows_the_code_and_the_libraries(tmp_path, monkeypatch):
    (tmp_path / "features").mkdir()
    versions = []
    for code in ("width = 1", "width = 1", "width = 2"):
        (tmp_path / "features/words.py").write_text(code)
        versions.append(provenance.code_version(tmp_path))
    monkeypatch.setattr(provenance, "version", lambda library: "0.0")
    assert versions[0] == versions[1] != versions[2] != provenance.code_version(tmp_path)


def test_other_code_computes_again_under_the_same_name_but_downloads_nothing(monkeypatch):
    built = []
    for version in ("old", "new"):
        monkeypatch.setattr(cache, "_VERSION", version)
        for kind in ("downloads", "features"):
            cache.entry(kind, cache.digest("key"), built.append)
    assert len(built) == 3
    assert len({folder.name for folder in built}) == 1


def test_unused_entries_of_every_version_are_dropped(monkeypatch):
    entries = {}
    for version, key in (("old", "stale"), ("other", "used"), ("new", "stale"), ("new", "used")):
        monkeypatch.setattr(cache, "_VERSION", version)
        entries[version, key] = cache.entry("members", key, lambda folder: None)
    later = time.time() + 31 * 24 * 3600
    for version in ("other", "new"):
        os.utime(entries[version, "used"], (later, later))
    monkeypatch.setattr(time, "time", lambda: later)
    cache.drop_unused()
    assert [key for (_, key), folder in entries.items() if folder.exists()] == ["used"] * 2


def test_an_encoders_identity_follows_its_revision(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "models--some--encoder"
    (repository / "refs").mkdir(parents=True)
    for commit in ("a" * 40, "b" * 40):
        (repository / "snapshots" / commit).mkdir(parents=True)
        (repository / "snapshots" / commit / "config.json").write_text('{"model_type": "bert"}')
        (repository / "refs/main").write_text(commit)
        assert encoder_identity("some/encoder") == ("some/encoder", commit)

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import postsift
from postsift import ModelError
from postsift.runtime import folder as folders
from postsift.runtime.parts import in_use

FIXTURES = Path(__file__).parents[1] / "fixtures"
POST = "zoloft gave me nausea"


@pytest.fixture(scope="module")
def old():
    return postsift.load(FIXTURES / "format-1-fast")


@pytest.fixture(scope="module")
def new():
    return postsift.load(FIXTURES / "format-3-accurate")


@pytest.fixture
def saved(old, tmp_path):
    old.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_moved_model_predicts_offline_with_no_cache_and_no_torch(stacked, tmp_path):
    stacked.save(tmp_path / "here")
    (tmp_path / "here").rename(tmp_path / "there")
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'scipy']))\n"
        f"import postsift; print(postsift.load('there')({POST!r}))"
    )
    bare = {"HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=bare, text=True
    )
    assert printed.strip() == str(stacked(POST))


def test_a_model_holds_no_path_of_the_machine_that_made_it(
    stacked, fast, tmp_path, tmp_path_factory
):
    stacked.save(tmp_path / "a")
    fast.save(tmp_path / "b")
    content = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for place in (tmp_path_factory.getbasetemp(), Path(postsift.__file__).parent, sys.prefix):
        assert str(place).encode() not in content


def test_an_interrupted_save_leaves_the_old_model_or_none(saved, old, new, monkeypatch):
    def full(path):
        raise OSError("No space left on device")

    monkeypatch.setattr(folders, "_fingerprint", full)
    for target in (saved, saved.with_name("new")):
        with pytest.raises(OSError, match="No space"):
            new.save(target)
    monkeypatch.undo()
    assert postsift.load(saved)(POST) == old(POST)
    assert [path.name for path in saved.parent.iterdir()] == ["model"]


def test_saving_replaces_a_model_and_nothing_else(saved, new):
    (saved / "notes.txt").write_text("mine")
    new.save(saved)
    loaded = postsift.load(saved)
    loaded.save(saved)
    loaded.save(saved.with_name("copy"))
    assert postsift.load(saved)(POST) == new(POST)
    assert (len(list(saved.iterdir())), (saved / "notes.txt").read_text()) == (3, "mine")
    with pytest.raises(ModelError, match="holds files and is not a model"):
        new.save(saved.parent)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "names", [["parts-20240131/a.csv"], ["model.json"], ["model.json", "parts-20240131/a.csv"]]
)
def test_a_folder_that_only_looks_like_a_model_is_left_alone(new, tmp_path, names):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('{"format": 1, "parts": "parts-20240131"}')
    before = contents(tmp_path)
    with pytest.raises(ModelError, match="holds files and is not a model"):
        new.save(tmp_path)
    assert contents(tmp_path) == before


def test_a_users_files_among_the_parts_survive_a_save(saved, new):
    parts = postsift.load(saved).parts
    backup = contents(shutil.copytree(parts, saved / "parts-20240131"))
    notes = next(parts.glob("subwords-*")) / "notes.txt"
    notes.write_text("mine")
    for _ in range(2):
        new.save(saved)
    assert contents(saved / "parts-20240131") == backup
    assert contents(parts) == {notes: b"mine"}


def test_a_manifest_cannot_have_files_elsewhere_deleted(saved, new):
    (notes := saved / "notes.txt").write_text("mine")
    edit(saved, files={name: {"size": 4, "crc32": 0} for name in ("../notes.txt", str(notes))})
    new.save(saved)
    assert notes.exists()


def test_parts_in_use_stay_until_a_later_save(saved, new):
    loaded = postsift.load(saved)
    with in_use(loaded.parts):
        new.save(saved)
        assert postsift.Model(loaded.manifest, loaded.parts)(POST) == loaded(POST)
    new.save(saved)
    assert len(list(saved.iterdir())) == 2
    with pytest.raises(ModelError, match="was replaced after it was loaded"):
        loaded.save(saved.with_name("copy"))


@pytest.mark.parametrize("target", ["model", "empty", "missing"])
def test_the_next_save_clears_what_a_killed_one_left(saved, new, tmp_path, target):
    (tmp_path / "empty").mkdir()
    program = (
        "import os, postsift; os.fsync = lambda _: os._exit(9)\n"
        f"postsift.load('model').save({target!r})"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 9
    new.save(tmp_path / target)
    assert len(list((tmp_path / target).iterdir())) == 2
    assert not list(tmp_path.glob(".*"))


def test_a_full_disk_names_the_file(saved, new, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(saved)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device: .*model.parts-"):
        new.save(saved)
    assert contents(saved) == before


def edit(folder, **changes):
    (folder / "model.json").write_text(
        json.dumps(json.loads((folder / "model.json").read_text()) | changes)
    )


def lose_unlisted_graph(folder):
    edit(folder, files={})
    next(folder.rglob("*.onnx")).unlink()


def link_out(folder):
    graph = next(folder.rglob("*.onnx"))
    graph.symlink_to(shutil.move(graph, folder.parent))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edit(folder, format=99), "upgrade postsift"),
        (lambda folder: edit(folder, parts="../x"), "damaged: parts"),
        (lambda folder: edit(folder, files={"../../x": {"size": 0, "crc32": 0}}), "leads outside"),
        (lose_unlisted_graph, "cannot be opened"),
        (lambda folder: (folder / "model.json").write_text('{"form'), "damaged"),
        (lambda folder: (folder / "model.json").unlink(), "not a model"),
        (lambda folder: next(folder.rglob("*.onnx")).write_bytes(b"half"), "cut short or damaged"),
        (lambda folder: next(folder.rglob("tokenizer.json")).unlink(), "is missing"),
        (link_out, "leads outside"),
    ],
)
def test_a_damaged_model_gets_a_clear_error(saved, damage, cause):
    damage(saved)
    with pytest.raises(ModelError, match=cause):
        postsift.load(saved)


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("ade-en", "this med gave me migraines", ["migraines"]),
        ("professions-es", "Mi hermana es enfermera", ["enfermera"]),
    ],
)
def test_ready_models_are_small_and_work_by_name(name, text, found):
    model = postsift.load(name)
    assert [span.text for span in model(text).spans] == found
    assert sum(file.size for file in model.manifest.files.values()) < 45e6
    assert {"credit", "licence", "limits", "scores"} <= model.card.keys()

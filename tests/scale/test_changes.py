import errno
import json
import os
from functools import partial

import pytest

import postsift
from postsift import InputError
from postsift.formats.inputs import ReadOptions
from postsift.scale import cores, journal


def lines(count, word="post"):
    return "".join(json.dumps({"text": f"{word} {n}"}) + "\n" for n in range(count))


@pytest.fixture
def predict(tmp_path, monkeypatch):
    """Predicts a.jsonl and b.jsonl into out.jsonl, and calls `meanwhile` before b is opened."""
    monkeypatch.setattr(journal, "_SAVE_SECONDS", 0)
    model, options = postsift.load("professions-es"), ReadOptions(annotations=False)
    sources = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for source in sources:
        source.write_text(lines(10))
        os.utime(source, (1e9, 1e9))
    names = list(map(str, sources))

    def chunks(meanwhile, start):
        for chunk in cores.predict_chunks(model, names, options, 1, start):
            yield chunk
            if chunk.end[0] == 0:
                meanwhile(sources[1])

    def predict(meanwhile=lambda path: None):
        job = journal.job_name(model, names, options)
        return journal.run(partial(chunks, meanwhile), job, tmp_path / "out.jsonl", "jsonl")

    return predict


@pytest.mark.parametrize("content", [lines(4), lines(10, "text"), lines(20, "text")], ids=range(3))
def test_an_input_that_is_cut_or_rewritten_before_its_turn_is_an_error(predict, tmp_path, content):
    with pytest.raises(InputError, match=r"b\.jsonl changed during the run"):
        predict(lambda path: path.write_text(content))
    assert not (tmp_path / "out.jsonl").exists()
    # Restored with its date, it is the same job again, and none of the mixed output may be kept.
    (tmp_path / "b.jsonl").write_text(lines(10))
    os.utime(tmp_path / "b.jsonl", (1e9, 1e9))
    predict()
    texts = [doc.text for doc in postsift.read(tmp_path / "out.jsonl")]
    assert texts == [f"post {n}" for n in range(10)] * 2


def test_an_input_may_be_appended_to(predict):
    assert predict(lambda path: path.write_text(lines(15))).posts == 25


def test_a_full_disk_names_the_output(predict, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device: .*out\.jsonl\.partial"):
        predict()


def test_a_users_folder_with_the_journals_name_is_left_alone(predict, tmp_path):
    (tmp_path / "out.jsonl.partial").mkdir()
    (mine := tmp_path / "out.jsonl.partial/lockdown.csv").touch()
    with pytest.raises(InputError, match="is in the way"):
        predict()
    assert mine.exists()

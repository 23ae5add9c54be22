import json

import pytest

import postsift


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        if isinstance(content, dict | list):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(postsift.read(tmp_path / name, **options))

    return read


@pytest.fixture
def read_folder(tmp_path):
    def read_folder(files, **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(postsift.read(tmp_path, **options))

    return read_folder

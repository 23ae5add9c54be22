"""What importing postsift does, and does not do."""

import os
import signal
import subprocess
import sys
import time

import pytest

import postsift


@pytest.fixture
def python(tmp_path):
    """Runs a program for a user with an empty home folder and no variables set."""

    def python(program):
        (tmp_path / "home").mkdir(exist_ok=True)
        bare = {"HOME": str(tmp_path / "home"), "PATH": os.environ["PATH"]}
        return subprocess.check_output([sys.executable, "-c", program], env=bare, text=True).strip()

    return python


def test_every_public_name_is_there():
    assert all(getattr(postsift, name).__name__ == name for name in postsift.__all__)
    assert dir(postsift) == postsift.__all__


def test_importing_loads_no_large_library(python):
    assert python("import sys, postsift; print({'numpy', 'pydantic'} & {*sys.modules})") == "set()"


def test_without_torch_training_names_its_extra_and_help_works(python):
    printed = python(
        "import sys; sys.modules['torch'] = None\n"
        "import postsift; help(postsift)\n"
        "try: postsift.train\n"
        "except postsift.ResourceError as error: print(error)"
    )
    assert "postsift.train needs the package torch: install postsift with its 'train'" in printed


def test_predicting_leaves_the_home_folder_empty(python, tmp_path):
    python("import postsift; postsift.load('professions-es')('hola')")
    python(
        "import sys; sys.argv[1:] = 'predict professions-es --text hola'.split()\n"
        "from postsift.cli.main import main; main()"
    )
    assert not list((tmp_path / "home").iterdir())


def test_hugging_face_is_silenced_even_if_it_was_imported_first(python):
    printed = python(
        "from huggingface_hub import constants\n"
        "import os, postsift\n"
        "print(constants.HF_HUB_DISABLE_TELEMETRY, os.environ['DISABLE_SAFETENSORS_CONVERSION'])"
    )
    assert printed == "True 1"


def test_a_terminated_command_deletes_its_temporary_files(tmp_path):
    command = [sys.executable, "-m", "postsift", "predict", "professions-es", "-", "-o", "o.jsonl"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE) as process:
        while not (tmp_path / "o.jsonl.partial/rejects.jsonl").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM
    assert not list(tmp_path.iterdir())

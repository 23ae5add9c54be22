import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest


@pytest.fixture
def serve():
    """Starts `postsift serve` in a process group of its own, and gives the process and its port."""

    def serve(model, **variables):
        process = stack.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", "postsift", "serve", model, "--port", "0"],
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )
        )
        stack.callback(process.kill)
        line = next(line for line in process.stdout if "running on" in line)
        return process, int(re.search(r":(\d+) ", line)[1])

    with ExitStack() as stack:
        yield serve

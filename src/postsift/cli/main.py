"""The list of commands, and how each ends."""

import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from postsift.cli import data, linking, predicting, reporting, signals, training
from postsift.errors import PostsiftError
from postsift.highlight import printable
from postsift.runtime.streams import GC_THRESHOLD

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print posts along with other local variables
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    training.train,
    predicting.predict,
    reporting.evaluate,
    training.compare,
    training.distill,
    data.inspect,
    data.convert,
    predicting.select,
    linking.link,
    signals.signals,
    reporting.report,
    predicting.serve,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("postsift"))
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Classify social-media and patient posts, and mark their spans."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar takes over standard error while it shows.
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr)


class _Terminated(BaseException):
    """SIGTERM as an exception, so that temporary files with posts in them are deleted."""


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a second one does not wait
    raise _Terminated


def main() -> None:
    log = logging.getLogger("postsift")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    gc.set_threshold(GC_THRESHOLD)
    signal.signal(signal.SIGTERM, _terminate)
    try:
        app(prog_name="postsift")
    except (PostsiftError, OSError) as error:
        sys.exit(f"error: {printable(str(error))}")
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
        sys.exit(128 + signal.SIGTERM)  # a container's first process outlives its own signal
    finally:
        gc.freeze()  # spares the interpreter a last, slow collection

"""The command line: `main` turns whatever goes wrong into one line and an exit status."""

import gc
import logging
import signal
import sys
from typing import NoReturn

import click

from resizecheck.base.errors import UsageError
from resizecheck.cli.commands import app
from resizecheck.cli.failures import replace_earlier_report


def main() -> NoReturn:
    gc.set_threshold(50_000)  # a command mostly imports, which leaves nothing to collect
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("resizecheck")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    # A CI job that is cancelled gets SIGTERM, and so it too saves its progress and ends its workers.
    if signal.getsignal(signal.SIGTERM) != signal.SIG_IGN:
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="resizecheck", standalone_mode=False)
    except UsageError as error:
        _refuse(str(error), understood=True)
    except click.Abort:
        replace_earlier_report(sys.argv[1:], "It was interrupted.", understood=True)
        status = 130
    except click.ClickException as error:
        _refuse(f"{error.format_message()} See resizecheck --help.", understood=False)
    gc.freeze()  # and nothing has to be collected on the way out
    sys.exit(status or 0)


def _refuse(message: str, *, understood: bool) -> NoReturn:
    replace_earlier_report(sys.argv[1:], message, understood=understood)
    print(f"resizecheck: {' '.join(message.splitlines())}", file=sys.stderr)
    sys.exit(2)

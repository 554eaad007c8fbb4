"""The entry point, where an error becomes a message with an exit status."""

import atexit
import gc
import io
import logging
import sys

from clipcore import faults
from clipcore.cli import library, organize, train
from clipcore.cli.commands import commands
from clipcore.cli.output import printable
from clipcore.errors import ClipError, UsageError

log = logging.getLogger("clipcore")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"{record.levelname.lower()}: {printable(record.getMessage())}", file=sys.stderr)


def _tell(fault: faults.Fault) -> None:
    saved = f"The details are in {fault.log}" if fault.log else "The log could not be written"
    log.error("Something went wrong: %s. %s.", fault.cause, saved)


def main() -> None:
    # Looking for cycles among torch's objects, as they load and at exit, takes half a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Labels come in any script, and a file name need not be valid in any encoding.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    log.addHandler(_Messages())
    faults.watch(_tell)
    commands.add_typer(library.commands)
    commands.add_typer(organize.commands)
    commands.add_typer(train.commands)
    try:
        commands(prog_name="clipcore")
    except ClipError as error:
        log.error("%s", error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:  # Such as a full disk behind standard output.
        faults.report(error, quietly=True)
        log.error("%s.", error)
        sys.exit(1)
    except Exception as error:  # Typer puts its own hook in the place of ours.
        faults.report(error)
        sys.exit(1)

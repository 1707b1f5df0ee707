"""The command line. A command is imported only when it runs, so that `--help` is quick."""

import io
import os
import select
import signal
import sys
from collections.abc import Callable
from pkgutil import resolve_name

from bot.cli.arguments import build_parser
from bot.errors import BotError
from bot.github.step_output import annotate
from bot.system.signals import Stopped, stoppable


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    return exit_code(lambda: int(resolve_name(f"bot.cli.{arguments.handler}")(arguments)))


def exit_code(command: Callable[[], int]) -> int:
    """Run a command, and turn an error or a signal into a message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Marks and names are not ASCII, whatever the locale is.
    try:
        with stoppable():
            code = command()
            sys.stdout.flush()
            return code
    except (BotError, OSError) as error:
        if isinstance(error, BrokenPipeError) and _reader_left():
            # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 128 + signal.SIGPIPE
        annotate("error", str(error))
        return 2
    except Stopped as stopped:
        print(f"speed-stats: stopped by {stopped.signal.name}", file=sys.stderr)
        return 128 + stopped.signal


def _reader_left() -> bool:
    """Whether the pipe that broke is our output, as under `| head`, and not a worker's."""
    poll = select.poll()
    poll.register(1, select.POLLERR)
    return bool(poll.poll(0))

"""The command line."""

import argparse
import signal
import sys
from pathlib import Path

import benchmarks.peers
from benchmarks.peers.analyse import analyse
from benchmarks.peers.confirm import confirm
from benchmarks.peers.record import record
from benchmarks.peers.turns import load
from bot.errors import BotError


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.peers",
        description=benchmarks.peers.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)
    recording, analysing, confirming = map(commands.add_parser, ("record", "analyse", "confirm"))
    recording.add_argument("--minutes", type=float, default=15, help="for each of the four tools")
    recording.add_argument("--out", type=Path, required=True, help="appended to; its turns count")
    analysing.add_argument("file", type=Path)
    analysing.add_argument("--seed", type=int, default=0)
    confirming.add_argument("--slowdowns", type=float, nargs="+", default=[3, 5, 10], help="in percent")
    confirming.add_argument("--repeats", type=int, default=1)
    for live in (recording, confirming):
        live.add_argument("--wall", type=float, default=60, help="seconds for one decision")
    arguments = parser.parse_args()

    # So that a termination, like Ctrl-C, ends the tool that is running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if arguments.command == "record":
            record(arguments.out, arguments.minutes, arguments.wall)
        elif arguments.command == "analyse":
            print(analyse(load(arguments.file), arguments.seed))
        else:
            confirm([percent / 100 for percent in arguments.slowdowns], arguments.wall, arguments.repeats)
    except (BotError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

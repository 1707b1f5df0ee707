"""Makes the command line's parser from the table of options."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from bot import __version__
from bot.cli.options import COMMANDS, OPTIONS, Option
from bot.model.patterns import BUILD_KINDS


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="speed-stats",
        description="Did this change make it slower?",
        epilog="Exit codes: 0 pass or unsure, 1 fail, 2 the command could not do its job.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        also = command.also.split()
        options = [row for row in OPTIONS if row.name in also or {"all", name, *also} & {*row.cli.split()}]
        sub = commands.add_parser(name, help=command.summary, description=command.summary, allow_abbrev=False)
        sub.epilog = BUILD_KINDS if any(option.metavar == "BUILD" for option in options) else None
        groups: dict[str, Any] = defaultdict(sub.add_mutually_exclusive_group, {"": sub})
        for option in options:
            spelling = option.name if option.positional else f"--{option.name}"
            groups[option.group].add_argument(spelling, **_settings(option))
        sub.set_defaults(handler=command.handler, **command.defaults)
    return parser


def _settings(option: Option) -> dict[str, Any]:
    if option.default is False:
        return {"action": "store_true", "help": option.meaning}
    settings = {
        "type": option.check if isinstance(option.check, type) else _with_reason(option.check),
        "metavar": option.metavar,
        "choices": option.choices,
        "nargs": option.nargs,
        "const": "" if option.nargs == "?" else None,
        "default": option.default,
        "help": option.meaning + ("; default: %(default)s" if option.default else ""),
    }
    if option.repeatable:
        return settings | {"action": "append", "default": [], "help": f"{option.meaning}; repeatable"}
    return settings


def _with_reason(check: Callable[[str], object]) -> Callable[[str], object]:
    def parse(text: str) -> object:
        try:
            return check(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{text!r} is not valid: {error}") from None

    return parse

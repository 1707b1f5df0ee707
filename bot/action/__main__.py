"""The action's entry point."""

import os
import sys

from bot import cli
from bot.action.inputs import Measure, Resolve, read_inputs


def main() -> int:
    return cli.exit_code(_run)


def _run() -> int:
    # Taken out of the environment, which child processes inherit: an index URL may hold a password.
    inputs = read_inputs(os.environ.pop("SPEED_STATS_INPUTS", "{}"))
    if isinstance(inputs, Measure):
        from bot.action.measure import measure

        return measure(inputs)
    if isinstance(inputs, Resolve):
        from bot.action.resolve import resolve

        return resolve(inputs)
    return cli.main(inputs.command_line())


if __name__ == "__main__":
    sys.exit(main())

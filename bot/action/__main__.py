"""The action's entry point."""

import os
import sys

from bot import cli
from bot.action.inputs import Follow, Measure, Resolve, read_inputs


def main() -> int:
    return cli.exit_code(_run)


def _run() -> int:
    # Taken out of the environment, which child processes inherit: an index URL may hold a password.
    inputs = read_inputs(os.environ.pop("SPEED_STATS_INPUTS", "{}"))
    # Where action.yml has checked out the default branch, for a step that names no command.
    if checkout := os.environ.pop("SPEED_STATS_CHECKOUT", ""):
        if isinstance(inputs, Follow) and inputs.dashboard:
            inputs.dashboard = inputs.dashboard.absolute()
        os.chdir(checkout)
    if isinstance(inputs, Measure):
        from bot.action.measure import measure

        return measure(inputs)
    if isinstance(inputs, Follow):
        from bot.action.follow import follow

        return follow(inputs)
    if isinstance(inputs, Resolve):
        from bot.action.resolve import resolve

        resolve(inputs)
        return 0
    if inputs.command == "doctor":
        from bot.action.doctor import doctor

        return doctor(inputs)
    return cli.main(inputs.command_line())


if __name__ == "__main__":
    sys.exit(main())

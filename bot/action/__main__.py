"""The action's entry point."""

import os
import sys

from bot import cli
from bot.action.inputs import Measure, Resolve, read_inputs
from bot.errors import BotError
from bot.github.runner import annotate
from bot.signals import Stopped, stoppable


def main() -> int:
    try:
        # Taken out of the environment, which child processes inherit: an index URL may hold a password.
        inputs = read_inputs(os.environ.pop("SPEED_STATS_INPUTS", "{}"))
        with stoppable():
            if isinstance(inputs, Measure):
                from bot.action.measure import measure

                return measure(inputs)
            if isinstance(inputs, Resolve):
                from bot.action.resolve import resolve

                return resolve(inputs)
        return cli.main(inputs.command_line())
    except (BotError, OSError) as error:
        annotate("error", str(error))
        return 2
    except Stopped as stopped:
        return 128 + stopped.signal


if __name__ == "__main__":
    sys.exit(main())

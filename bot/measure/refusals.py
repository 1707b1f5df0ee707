"""Records that a side did not crash, but would not or could not run a case."""

from collections.abc import Callable

from bot.measure.workers.connection import WorkerFailed
from bot.model.fields import Side
from bot.model.results import CaseResult, Failure
from bot.worker.messages import NOT_COLLECTED


class Refusals:
    """Of one case. A pull request must not get a case out of the way by refusing what base runs."""

    def __init__(self, result: CaseResult) -> None:
        self._result = result
        # Head's failure, if it had no code for the GPU where base had.
        self._lacks_code: Failure | None = None

    def heed(self, skips: dict[Side, str], beside_base: bool) -> None:
        """`skips` are the sides on which the test skipped itself, with its reason."""
        result = self._result
        if "head" not in skips:
            for side, why in skips.items():
                result.failures[side] = Failure(cause=f"skipped it: {why}", unsupported=True)
        elif beside_base and "base" not in skips:
            result.failures["head"] = Failure(cause=f"skipped it, although base did not: {skips['head']}")
        elif {*skips.values()} == {NOT_COLLECTED} and "base" not in result.failures:
            cause = "its id changes from one process to the next. Give its parameters fixed `ids`"
            result.failures["head"] = Failure(cause=cause)
        else:
            result.skipped = skips["head"]

    def accept(self, error: WorkerFailed, base_runs_it: Callable[[], bool]) -> bool:
        """Gives the side up if this error only says that it cannot run the case here. Returns whether."""
        result = self._result
        if error.unfit and not result.samples(error.side):
            if error.side == "head":
                result.skipped = error.failure.cause
                if base_runs_it():
                    self._lacks_code = error.failure
            else:
                result.failures[error.side] = error.failure
            return True
        if (why := error.cannot_run) is None or error.side == "base":
            return False
        if error.side == "head":
            result.skipped = why
        else:
            result.left_out[error.side] = why
        return True

    def charge_missing_code(self) -> None:
        """For when head has run another case on the GPU, which shows that the runner suits the build."""
        if self._lacks_code:
            cause = "has no GPU code for this case, although base has and head runs other cases"
            self._result.failures["head"] = self._lacks_code.model_copy(update={"cause": cause})
            self._result.skipped = None

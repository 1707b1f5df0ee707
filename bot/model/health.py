"""The schema of what was read off the machine while a launch was timed."""

from typing import Annotated, Literal

from pydantic import Field

from bot.model.fields import Amount, Model

Throttle = Literal["power cap", "heat", "hardware"]


class Health(Model):
    """What could not be read is left out. With several GPUs each figure is the worst one's."""

    at: Amount  # Seconds since measuring began.
    steal: Amount | None = None  # The share of all CPU time that the hypervisor kept.
    others: Amount | None = None  # The share of all CPU time that went to other programs.
    load: Amount | None = None  # The one-minute load average.
    lowest_mhz: Amount | None = None
    highest_mhz: Amount | None = None
    # The share by which the usual clock differs between the launch's halves.
    clock_drift: Amount | None = None
    celsius: Amount | None = None
    throttled: Annotated[list[Throttle], Field(fail_fast=True)] = []
    other_gpu_users: Amount | None = None
    repeated: bool = False  # The launch's timings were dropped, and it was made again.

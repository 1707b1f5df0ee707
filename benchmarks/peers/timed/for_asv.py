"""The step as an asv benchmark."""

from benchmarks.peers.timed.step import prepared


class Training:
    def setup(self) -> None:
        self.step = prepared("oneflow")

    def time_step(self) -> None:
        self.step()

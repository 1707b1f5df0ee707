"""The worker's request loop."""

from __future__ import annotations

import gc
import json
import os
import signal
import socket
import traceback
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import asdict
from time import perf_counter
from typing import Any, Iterator

from . import cores, memory
from .messages import TOKEN_VARIABLE, Reply
from .step import take_samples


class _Worker:
    """One method for each request."""

    def __init__(self, framework_name: str) -> None:
        self.framework_name = framework_name

    def load(self) -> Reply:
        from .frameworks import load  # It needs NumPy, whose absence must become a reply.

        cores.keep_to_own_cores()
        self.framework = load(self.framework_name)
        return Reply(
            loaded=self.framework.describe(),
            rank=self.framework.rank,
            import_seconds=self.framework.import_seconds,
        )

    def prepare(self, kind: str, workload: str, params: dict[str, Any], device: str) -> Reply:
        from .workloads import make_step

        self.framework.use(device)
        start = perf_counter()
        self.step = make_step(self.framework, kind, workload, params)
        self.framework.wait()
        return Reply(steps_per_sample=self.step.per_sample, seconds=[perf_counter() - start])

    def time(self, count: int, repeat: int = 1) -> Reply:
        with cores.threads_placed(apart=count * repeat > 1):
            return take_samples(self.step, self.framework.wait, count, repeat)

    def release(self) -> Reply:
        reply = Reply(
            resident_bytes=memory.peak_bytes(), losses=self.step.losses, numbers=self.framework.report.take()
        )
        self.step.stop()
        del self.step
        gc.collect()
        self.framework.free_cached_memory()
        memory.reset_peak()
        return reply

    def prepare_profile(self, within: float, **task: Any) -> Reply:
        from .loaders import in_this_process
        from .tracer import Tracer

        with _ending_after(within):
            in_this_process(self.framework.lib)
            self.tracer = Tracer(self.framework)
            reply = self.prepare(**task)
            self.framework.keep_backward_on_this_thread()
            return reply

    def trace(self, within: float, steps: int) -> Reply:
        with _ending_after(within):
            stacks = self.tracer.trace(self.step.run, steps)
        return Reply(stacks={"\n".join(stack): seconds for stack, seconds in stacks.items()})

    def operators(self, within: float, steps: int) -> Reply:
        def run() -> None:
            for _ in range(steps):
                self.step.run()

        stacks: dict[str, float] = defaultdict(float)
        with _ending_after(within):
            for name, seconds in self.framework.operator_seconds(run):
                stacks["operator:" + name] += max(seconds, 0) / steps
        return Reply(stacks=dict(stacks))


@contextmanager
def _ending_after(seconds: float) -> Iterator[None]:
    """Unhandled, the alarm ends even a process that is stuck in native code."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def serve(framework_name: str, port: int) -> None:
    worker = _Worker(framework_name)
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(os.environ[TOKEN_VARIABLE].encode() + b"\n")
        for line in connection.makefile("rb"):
            request = json.loads(line)
            try:
                reply = getattr(worker, request.pop("do"))(**request)
            except Exception as error:
                traceback.print_exc()
                reply = Reply(
                    error=f"{type(error).__name__}: {error}"[:1000].encode(errors="replace").decode()
                )
            connection.sendall(json.dumps(asdict(reply)).encode() + b"\n")

"""The worker's request loop."""

from __future__ import annotations

import gc
import json
import os
import signal
import socket
import traceback
from collections import defaultdict
from dataclasses import asdict
from time import perf_counter
from typing import Any

from . import cores, heap, memory
from .messages import TOKEN_VARIABLE, Relayed, Reply, Skipped, cause_of
from .step import Step, take_samples
from .workloads import kind_module, lingering, with_step


class _Worker:
    """One method for each request."""

    def __init__(self, framework_name: str, connection: socket.socket) -> None:
        self.framework_name = framework_name
        self._connection = connection
        self._requests = connection.makefile("rb")

    def answer_requests(self) -> None:
        """Until the driver hangs up or says "release", which the step's `prepare` then answers."""
        for line in self._requests:
            request = json.loads(line)
            if request["do"] == "release":
                return
            # Unhandled, the alarm ends even a process that is stuck in native code.
            signal.setitimer(signal.ITIMER_REAL, request.pop("within", 0))
            try:
                reply = getattr(self, request.pop("do"))(**request)
            except Exception as error:
                traceback.print_exc()
                reply = Reply(error=cause_of(error))
            self._send(reply)

    def _send(self, reply: Reply) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        self._connection.sendall(json.dumps(asdict(reply)).encode() + b"\n")

    def load(self) -> Reply:
        from .frameworks import load  # What it cannot import must become a reply.

        cores.keep_to_own_cores()
        self.framework = load(self.framework_name)
        return Reply(
            loaded=self.framework.describe(),
            rank=self.framework.rank,
            import_seconds=self.framework.import_seconds,
        )

    def collect(self, kind: str, params: dict[str, Any], device: str) -> Reply:
        self.framework.use(device)
        reply: Reply = kind_module(kind).collect(params)
        reply.lingering = True
        return reply

    def prepare(self, kind: str, workload: str, params: dict[str, Any], device: str) -> Reply:
        """Answers once the step is ready, and returns the answer to "release".

        The requests in between are answered from inside the workload, since a test is still running then.
        """

        def hold(step: Step) -> None:
            self.step = step
            self.framework.wait()
            ready = Reply(steps_per_sample=step.per_sample, seconds=[perf_counter() - start])
            ballast.extend(heap.ballast())
            self._send(ready)
            self.answer_requests()
            reply.resident_bytes, reply.losses = memory.peak_bytes(), step.losses
            step.stop()
            del self.step

        self.framework.use(device)
        # Once for what the workload prepares, and once for what its steps allocate.
        ballast = heap.ballast()
        start, reply = perf_counter(), Reply()
        try:
            with_step(self.framework, kind, workload, params, hold)
        except Skipped as why:
            reply.skipped = str(why)[:1000]
        reply.numbers, reply.lingering = self.framework.report.take(), bool(lingering)
        ballast.clear()
        gc.collect()
        self.framework.free_cached_memory()
        memory.reset_peak()
        return reply

    def time(self, count: int, repeat: int = 1) -> Reply:
        with cores.threads_placed(apart=count * repeat > 1):
            try:
                return take_samples(self.step, self.framework.wait, count, repeat)
            except Exception as error:
                if self.step.advice and self.step.losses:
                    raise Relayed(f"{cause_of(error)[:800]}. {self.step.advice}") from error
                raise

    def finish(self) -> Reply:
        while lingering:
            lingering.pop()()
        return Reply()

    def prepare_profile(self, **task: Any) -> Reply:
        from .loaders import in_this_process
        from .tracer import Tracer

        in_this_process(self.framework.lib)
        self.tracer = Tracer(self.framework)
        self.framework.use(task["device"])
        self.framework.keep_backward_on_this_thread()
        return self.prepare(**task)

    def trace(self, steps: int) -> Reply:
        stacks: dict[str, float] = defaultdict(float)
        for stretch in self.step.stretches(steps, self.framework.wait):
            for stack, seconds in self.tracer.trace(self.step.run, stretch).items():
                stacks["\n".join(stack)] += seconds * stretch / steps
        return Reply(stacks=dict(stacks))

    def operators(self, steps: int) -> Reply:
        def run() -> None:
            for _ in range(stretch):
                self.step.run()

        stacks: dict[str, float] = defaultdict(float)
        for stretch in self.step.stretches(steps, self.framework.wait):  # noqa: B007
            for name, seconds in self.framework.operator_seconds(run):
                stacks["operator:" + name] += max(seconds, 0) / steps
        return Reply(stacks=dict(stacks))


def serve(framework_name: str, port: int) -> None:
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(os.environ[TOKEN_VARIABLE].encode() + b"\n")
        _Worker(framework_name, connection).answer_requests()

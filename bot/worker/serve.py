"""The worker's request loop."""

from __future__ import annotations

import gc
import json
import multiprocessing
import os
import signal
import socket
import traceback
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from . import memory
from .frameworks import FRAMEWORKS
from .messages import TOKEN_VARIABLE, Reply
from .step import take_samples


class _Worker:
    """One method for each request."""

    def __init__(self, framework_name: str) -> None:
        self.framework_name = framework_name

    def load(self) -> Reply:
        self.framework = FRAMEWORKS[self.framework_name]()
        return Reply(loaded=self.framework.describe(), rank=self.framework.rank)

    def prepare(self, workload: str, params: dict[str, Any], device: str) -> Reply:
        from . import resnet50, swin_dataloader  # They need NumPy, whose absence must become a reply.

        self.framework.use(device)
        build = {"resnet50": resnet50.build, "swin_dataloader": swin_dataloader.build}[workload]
        self.step = build(self.framework, params)
        self.framework.wait()
        return Reply(steps_per_sample=self.step.per_sample)

    def time(self, count: int) -> Reply:
        return take_samples(self.step, self.framework.wait, count)

    def release(self) -> Reply:
        reply = Reply(resident_bytes=memory.peak_bytes())
        del self.step
        gc.collect()
        self.framework.free_cached_memory()
        memory.reset_peak()
        return reply


def _signal_children(number: int) -> None:
    for child in multiprocessing.active_children():
        assert child.pid is not None
        with suppress(ProcessLookupError):
            os.kill(child.pid, number)


def serve(framework_name: str, port: int) -> None:
    worker = _Worker(framework_name)
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(os.environ[TOKEN_VARIABLE].encode() + b"\n")
        try:
            for line in connection.makefile("rb"):
                request = json.loads(line)
                _signal_children(signal.SIGCONT)
                try:
                    reply = getattr(worker, request.pop("do"))(**request)
                except Exception as error:
                    traceback.print_exc()
                    reply = Reply(
                        error=f"{type(error).__name__}: {error}"[:1000].encode(errors="replace").decode()
                    )
                # Frozen until the next turn, a loader neither fills its queue nor takes another side's CPU.
                _signal_children(signal.SIGSTOP)
                connection.sendall(json.dumps(asdict(reply)).encode() + b"\n")
        finally:
            _signal_children(signal.SIGCONT)

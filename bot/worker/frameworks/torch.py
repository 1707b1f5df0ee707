"""The adapter for PyTorch."""

from __future__ import annotations

import os
import shutil
import sysconfig
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Callable

from ..messages import CannotRun
from .base import Framework, Hook


class Adapter(Framework):
    name = "torch"
    vision_name = "torchvision"
    augmentation_name = "timm.data"
    collectives = ("_broadcast_coalesced",)

    def __init__(self) -> None:
        super().__init__()
        # As in OneFlow's eager mode, cuDNN picks algorithms by heuristic. TF32 is off on both.
        self.lib.backends.cudnn.benchmark = False
        self.lib.backends.cudnn.allow_tf32 = False
        self.lib.backends.cuda.matmul.allow_tf32 = False

    @property
    def rank(self) -> int:
        return int(os.environ.get("LOCAL_RANK", "0"))

    @property
    def commit(self) -> str | None:
        return getattr(self.lib.version, "git_version", None)

    def use(self, device: str) -> None:
        super().use(device)
        # OneFlow binds each rank to its GPU by itself, and 0.8.0 refuses this call.
        if device == "cuda":
            self.lib.cuda.set_device(self.rank)

    def wait(self) -> None:
        if self.device != "cpu":
            self.lib.cuda.synchronize()

    def parallel(self, model: Any) -> Any:
        on_cpu = self.device == "cpu"
        if not self.lib.distributed.is_initialized():
            self.lib.distributed.init_process_group("gloo" if on_cpu else "nccl")
        return self.lib.nn.parallel.DistributedDataParallel(model, device_ids=None if on_cpu else [self.rank])

    def require(self, graph: bool, amp: bool) -> None:
        lacking = self._lacking_to_compile() if graph else None
        if lacking:
            raise CannotRun(f"torch.compile needs {lacking}")

    def _lacking_to_compile(self) -> str | None:
        if not hasattr(self.lib, "compile"):
            return "PyTorch 2"
        on_cpu = self.device == "cpu"
        compiler = os.environ.get("CXX", "g++") if on_cpu else os.environ.get("CC", "gcc")
        if not shutil.which(compiler):
            return f"the compiler {compiler}"
        if not Path(sysconfig.get_paths()["include"], "Python.h").exists():
            return "Python's header files"
        if not on_cpu and not (find_spec("triton") and self.lib.cuda.get_device_capability() >= (7, 0)):
            return "Triton, and a GPU of compute capability 7.0 or more"
        return None

    def graph_step(
        self, loss: Callable[..., Any], model: Any, inputs: tuple[Any, ...], optimizer: Any, amp: bool
    ) -> Callable[[], Any]:
        try:
            compiled = self.lib.compile(loss, dynamic=False)
        except RuntimeError as error:  # It refuses a Python that is newer than itself.
            raise CannotRun(str(error)) from None
        # Every case compiles the same function, and after eight it would silently run uncompiled.
        self.lib._dynamo.reset()
        return self.eager_step(partial(compiled, model, *inputs), optimizer, amp)

    def keep_backward_on_this_thread(self) -> None:
        # PyTorch 1 has no such switch, and in 2.0 it lasts only as long as what it returns.
        if self.device != "cpu" and hasattr(self.lib.autograd, "set_multithreading_enabled"):
            self._one_thread = self.lib.autograd.set_multithreading_enabled(False)

    def around_accumulation(self, parameter: Any, before: Hook, after: Hook) -> None:
        pass

    def before_gradients_are_awaited(self, callback: Callable[[], None]) -> None:
        # DDP queues its wait later in the pass, so it runs after this.
        if self.world_size > 1:
            self.lib.autograd.Variable._execution_engine.queue_callback(callback)

    def operator_seconds(self, run: Callable[[], None]) -> list[tuple[str, float]]:
        kinds, on_cpu = self.lib.profiler.ProfilerActivity, self.device == "cpu"
        with self.lib.profiler.profile(activities=[kinds.CPU] + ([] if on_cpu else [kinds.CUDA])) as profiler:
            run()
            self.wait()
        operators = [event for event in profiler.events() if event.name.startswith("aten::")]
        if on_cpu:
            return [(event.name, event.self_cpu_time_total / 1e6) for event in operators]
        return [(event.name, sum(kernel.duration for kernel in event.kernels) / 1e6) for event in operators]

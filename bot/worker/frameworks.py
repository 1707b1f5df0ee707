"""One adapter for each framework. Everything in which OneFlow and PyTorch differ is here."""

from __future__ import annotations

import os
import platform
import random
import socket
import time
from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, Callable

import numpy as np

from . import loaders
from .weights import seed_weights

Hook = Callable[[Any], None]


class Framework(ABC):
    """`lib` is the framework's top module and `vision` its torchvision-like package."""

    name: str
    vision_name: str
    augmentation_name: str
    # The built-in functions in which a rank waits for the others.
    collectives: tuple[str, ...]

    def __init__(self) -> None:
        # Read first, as importing OneFlow rewrites the launcher's variables.
        self.world_size = int(os.environ.get("WORLD_SIZE", "1"))
        self.lib: Any = import_module(self.name)
        self.vision: Any = import_module(self.vision_name)
        self.device = "cpu"
        # OneFlow's wheels compute on one thread whatever they are told, so every side gets one.
        self.lib.set_num_threads(1)

    @property
    @abstractmethod
    def rank(self) -> int: ...

    @property
    @abstractmethod
    def commit(self) -> str | None: ...

    @abstractmethod
    def wait(self) -> None:
        """Return when all the work that has been issued is done."""

    @abstractmethod
    def parallel(self, model: Any) -> Any:
        """Wrap a model in DistributedDataParallel."""

    @abstractmethod
    def around_accumulation(self, parameter: Any, before: Hook, after: Hook) -> None:
        """Call the hooks around the adding up of a gradient, if that is done apart from its layer."""

    @abstractmethod
    def before_gradients_are_awaited(self, callback: Callable[[], None]) -> None:
        """During a backward pass: call back if it goes on to wait for other ranks outside `collectives`."""

    @abstractmethod
    def operator_seconds(self, run: Callable[[], None]) -> list[tuple[str, float]]:
        """What the framework's own profiler says of `run`. Nothing where it does not work."""

    def describe(self) -> dict[str, str | None]:
        return {
            "framework": self.name,
            "version": str(self.lib.__version__),
            "commit": self.commit,
            "path": self.lib.__path__[0],
            "python": platform.python_version(),
        }

    def use(self, device: str) -> None:
        if device == "cuda":
            if not self.lib.cuda.is_available():
                raise RuntimeError(
                    f"{self.name} {self.lib.__version__} cannot use CUDA here. "
                    "Use a CUDA build that suits this driver, or pass --device cpu."
                )
            device = f"cuda:{self.rank}"
        self.device = device

    def tensor(self, array: Any) -> Any:
        return self.lib.tensor(array).to(self.device)

    def model(self, module: Any) -> Any:
        """The module with the same weights on every side, on the device, and under DDP if there are ranks."""
        seed_weights(self.lib, module)
        module = module.to(self.device)
        return self.parallel(module) if self.world_size > 1 else module

    def seed(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        self.lib.manual_seed(seed)

    def create_transform(self, **options: Any) -> Any:
        return import_module(self.augmentation_name).create_transform(**options)

    def free_cached_memory(self) -> None:
        self.wait()
        self.lib.cuda.empty_cache()


class OneFlow(Framework):
    name = "oneflow"
    vision_name = "flowvision"
    augmentation_name = "flowvision.data"
    collectives = ("local_all_reduce", "comm_broadcast")

    def __init__(self) -> None:
        if int(os.environ.get("RANK", "0")) > 0:
            _wait_for_rank_zero()
        super().__init__()
        loaders.without_leaks()
        self._wrapped: list[Any] = []

    @property
    def rank(self) -> int:
        return int(self.lib.env.get_rank())

    @property
    def commit(self) -> str | None:
        return getattr(self.lib, "__git_commit__", None)

    def wait(self) -> None:
        if self.device == "cpu":
            self.lib._oneflow_internal.eager.Sync()
        else:
            self.lib.cuda.synchronize()

    def parallel(self, model: Any) -> Any:
        self._wrapped.append(model)
        return self.lib.nn.parallel.DistributedDataParallel(model)

    def around_accumulation(self, parameter: Any, before: Hook, after: Hook) -> None:
        parameter.register_hook(before)
        parameter._register_post_grad_accumulation_hook(after)

    def before_gradients_are_awaited(self, callback: Callable[[], None]) -> None:
        pass

    def operator_seconds(self, run: Callable[[], None]) -> list[tuple[str, float]]:
        if self.device == "cpu":  # Without a CUDA driver the profiler aborts the process.
            return []
        with self.lib.profiler.profile() as profiler:
            run()
            self.wait()
        kernels = [event for event in profiler.events() if event.event_type.name == "Kernel"]
        return [(event.name, (event.cuda_time_total or event.cpu_time_total) / 1e6) for event in kernels]

    def free_cached_memory(self) -> None:
        # DDP's hooks tie a model into cycles that Python cannot collect, so empty it by hand.
        while self._wrapped:
            model = self._wrapped.pop()
            getattr(model, "_bucket_tensors", []).clear()
            for parameter in model.parameters():
                parameter.grad = None
                parameter.data = self.lib.zeros(1, device=parameter.device)
        super().free_cached_memory()


def _wait_for_rank_zero() -> None:
    """A OneFlow rank that finds rank 0 not yet listening sleeps for 10 s, so ask first."""
    while True:
        with socket.socket() as probe:
            if probe.connect_ex((os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))) == 0:
                return
        time.sleep(0.02)


class PyTorch(Framework):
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


FRAMEWORKS: dict[str, type[OneFlow | PyTorch]] = {"oneflow": OneFlow, "torch": PyTorch}

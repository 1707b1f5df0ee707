"""What a workload is given, and what each framework's adapter must fill in."""

from __future__ import annotations

import os
import platform
import random
import sys
import time
from abc import ABC, abstractmethod
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from typing import Any, Callable, ClassVar

from ..own_numbers import OwnNumbers

Hook = Callable[[Any], None]


class Framework(ABC):
    """`lib` is the framework's top module and `vision` its torchvision-like package. Both may be None."""

    name: str
    vision_name: str
    augmentation_name: str
    # The built-in functions in which a rank waits for the others.
    collectives: tuple[str, ...]
    # The built-in functions that run a compiled graph, and what such a graph is called.
    graph_runners: ClassVar[dict[str, str]] = {}

    def __init__(self) -> None:
        # Read first, as importing OneFlow rewrites the launcher's variables.
        self.world_size = int(os.environ.get("WORLD_SIZE", "1"))
        self.report = OwnNumbers()
        self.device = "cpu"
        self.import_seconds = 0.0
        # The modules of the build, if it is no framework. The first stands for it.
        self.modules: tuple[str, ...] = ()
        self.lib: Any = None
        self.vision: Any = None
        if self.name:
            import_module("numpy")  # Its import is no part of the framework's time.
            self.lib = self._timed_import(self.name)
            # OneFlow's wheels compute on one thread whatever they are told, so every side gets one.
            self.lib.set_num_threads(1)

    def load_build(self, modules: tuple[str, ...]) -> None:
        """The build comes before `vision`, which it may be, or its import would take no time."""
        self.modules = modules
        if modules:
            self._timed_import(modules[0])
        if self.vision_name:
            self.vision = import_module(self.vision_name)

    def _timed_import(self, name: str) -> Any:
        start = time.perf_counter()
        module = import_module(name)
        self.import_seconds = time.perf_counter() - start
        return module

    @property
    def installed(self) -> tuple[str, ...]:
        """The top-level names that must come from the environment, whatever lies beside a workload."""
        names = (self.name, self.vision_name, *self.modules)
        return tuple(name.partition(".")[0] for name in names if name)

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
    def require(self, graph: bool, amp: bool) -> None:
        """Raise `CannotRun` if graphs or mixed precision are wanted and cannot be had here."""

    @abstractmethod
    def graph_step(
        self, loss: Callable[..., Any], model: Any, inputs: tuple[Any, ...], optimizer: Any, amp: bool
    ) -> Callable[[], Any]:
        """Like `eager_step` of `loss(model, *inputs)`, but the first step compiles it."""

    @abstractmethod
    def around_accumulation(self, parameter: Any, before: Hook, after: Hook) -> None:
        """Call the hooks around the adding up of a gradient, if that is done apart from its layer."""

    @abstractmethod
    def before_gradients_are_awaited(self, callback: Callable[[], None]) -> None:
        """During a backward pass: call back if it goes on to wait for other ranks outside `collectives`."""

    @abstractmethod
    def operator_seconds(self, run: Callable[[], None]) -> list[tuple[str, float]]:
        """What the framework's own profiler says of `run`. Nothing where it does not work."""

    def keep_backward_on_this_thread(self) -> None:  # noqa: B027
        """The tracer sees no other thread."""

    def describe(self) -> dict[str, str | None]:
        build = sys.modules.get(self.modules[0]) if self.modules else self.lib
        return {
            "framework": self.name or None,
            "version": str(self.lib.__version__) if self.lib else platform.python_version(),
            "commit": self.commit,
            "path": next(iter(getattr(build, "__path__", [])), getattr(build, "__file__", None)),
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
        from .weights import seed_weights  # It needs NumPy, which only a framework brings.

        seed_weights(self.lib, module)
        module = module.to(self.device)
        return self.parallel(module) if self.world_size > 1 else module

    def eager_step(self, loss: Callable[[], Any], optimizer: Any, amp: bool = False) -> Callable[[], Any]:
        """A step of training, or of inference if the optimizer is None. It returns the loss."""
        # OneFlow's eager mode has no loss scaler, so no side uses one.
        precision = partial(self.lib.autocast, self.device.partition(":")[0]) if amp else nullcontext

        def infer() -> Any:
            with self.lib.no_grad(), precision():
                return loss()

        def train() -> Any:
            optimizer.zero_grad(set_to_none=False)
            with precision():
                value = loss()
            value.backward()
            optimizer.step()
            return value

        return infer if optimizer is None else train

    def seed(self, seed: int) -> None:
        random.seed(seed)
        if "numpy" in sys.modules:
            import_module("numpy.random").seed(seed)
        if self.lib:
            self.lib.manual_seed(seed)

    def create_transform(self, **options: Any) -> Any:
        return import_module(self.augmentation_name).create_transform(**options)

    def free_cached_memory(self) -> None:
        self.wait()
        self.lib.cuda.empty_cache()

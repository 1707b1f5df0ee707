"""The part of `testbed.cuda` that runs in a build's interpreter, before anything else."""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import nullcontext
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import SimpleNamespace
from typing import Any

CONTEXT_BYTES = 200 << 20


class MappedDevice:
    """One process's use of its card. What it holds is the size of a sparse file."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.cards = [each for each in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if each]
        self.rank = int(os.environ.get("LOCAL_RANK", "0"))
        self.live: dict[int, Any] = {}
        self.cached = 0
        self.pending = 0.0

    def hold(self, size: int) -> None:
        if self.settings["broken"]:
            raise RuntimeError(self.settings["broken"])
        folder, card = Path(self.settings["folder"]), self.cards[self.rank]
        own = folder / f"{card}.{os.getpid()}.held"
        others = (each for each in folder.glob(f"{card}.*.held") if each != own)
        taken = sum(each.stat().st_size for each in others if Path("/proc", each.suffixes[-2][1:]).exists())
        if taken + CONTEXT_BYTES + size > self.settings["memory"]:
            raise RuntimeError(self.settings["when_full"])
        own.touch()
        os.truncate(own, CONTEXT_BYTES + size)
        self.cached = size

    def in_use(self) -> int:
        """OneFlow's tensors take no weak references, so those that only `live` holds count as freed."""
        self.live = {key: self.live[key] for key in self.live if sys.getrefcount(self.live[key]) > 2}
        return sum(tensor.numel() * tensor.element_size() for tensor in self.live.values())

    def placing(self, function: Any) -> Any:
        def is_cuda(value: Any) -> bool:
            return type(value).__name__ in ("str", "device") and str(value).startswith("cuda")

        def placed(*arguments: Any, **options: Any) -> Any:
            if not any(map(is_cuda, (*arguments, *options.values()))):
                return function(*arguments, **options)
            tensor = function(
                *("cpu" if is_cuda(each) else each for each in arguments),
                **{key: "cpu" if is_cuda(each) else each for key, each in options.items()},
            )
            self.live[id(tensor)] = tensor
            self.hold(max(self.cached, self.in_use()))
            return tensor

        return placed

    def sleep(self, nanoseconds: float) -> None:
        self.pending += nanoseconds / 1e9

    def map(self, lib: Any) -> None:
        def synchronize(*_: Any) -> None:
            if lib.__name__ == "oneflow":
                lib._oneflow_internal.eager.Sync()
            if self.pending:
                time.sleep(self.pending)
            self.pending = 0.0

        def is_available() -> bool:
            """The frameworks themselves must go on believing that there is none."""
            caller = sys._getframe(1).f_globals.get("__name__", "")
            return bool(self.cards) and not caller.startswith(("torch", "oneflow", "flowvision", "timm"))

        def empty_cache() -> None:
            if self.cached:
                self.hold(self.in_use())

        lib.Tensor.to = self.placing(lib.Tensor.to)
        vars(lib.cuda).update(
            is_available=is_available,
            synchronize=synchronize,
            empty_cache=empty_cache,
            set_device=lambda index: self.cards[index],
            get_device_capability=lambda *_: (6, 1),
            _sleep=self.sleep,
            Stream=lambda *_: SimpleNamespace(synchronize=synchronize),
            stream=lambda _stream: nullcontext(),
        )
        for name in ("empty", "zeros", "ones", "full", "rand", "randn", "tensor"):
            setattr(lib, name, self.placing(getattr(lib, name)))
        (_map_oneflow if lib.__name__ == "oneflow" else _map_torch)(lib)


def _map_oneflow(lib: Any) -> None:
    """Its profiler aborts without a driver."""
    kind = SimpleNamespace(name="Kernel")
    kernel = SimpleNamespace(name="mapped", event_type=kind, cuda_time_total=1000, cpu_time_total=1)
    lib.profiler.profile = lambda: nullcontext(SimpleNamespace(events=lambda: [kernel]))


def _map_torch(lib: Any) -> None:
    start, parallel = lib.distributed.init_process_group, lib.nn.parallel.DistributedDataParallel
    wrap = parallel.__init__
    lib.distributed.init_process_group = lambda _backend: start("gloo")
    parallel.__init__ = lambda self, model, device_ids=None: wrap(self, model)


def _note_lines(log: str) -> None:
    """The package `coverage` needs a newer Python than OneFlow's."""
    seen = set()

    def trace(frame: Any, _event: str, _argument: Any) -> Any:
        if "/bot/worker/" not in frame.f_code.co_filename:
            return None
        line = f"{frame.f_code.co_filename}:{frame.f_lineno}\n"
        if line not in seen:
            seen.add(line)
            with Path(log).open("a") as file:
                file.write(line)
        return trace

    sys.settrace(trace)


def install(text: str) -> None:
    settings, real = json.loads(text), SourceFileLoader.exec_module
    device = MappedDevice(settings)

    def exec_module(loader: Any, module: Any) -> None:
        real(loader, module)
        if module.__name__ in ("oneflow", "torch"):
            device.map(module)
        # Not sooner, as it would slow the imports.
        if module.__name__ in ("flowvision", "torchvision") and settings["coverage"]:
            _note_lines(settings["coverage"])

    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]

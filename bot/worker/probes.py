"""The workloads of `doctor`, whose time or memory is known beforehand. They run like a user's own."""

from __future__ import annotations

import multiprocessing
from contextlib import nullcontext
from functools import partial
from importlib.util import find_spec
from time import perf_counter
from typing import Any, Callable

import numpy as np

from .messages import CannotRun

Run = Callable[[], Any]

# A side that can import a module of this name has the planted slowdown.
PLANTED_MODULE = "speed_stats_planted"
KERNEL_SECONDS = 0.05
_PIECE_MIB = 64


def _matrix(framework: Any, size: int) -> Any:
    """It is its own square, so products neither overflow nor vanish."""
    return framework.tensor(np.full((size, size), 1 / size, np.float32))


def _stream(framework: Any) -> Callable[[], Any]:
    lib = framework.lib
    if hasattr(lib, "asyncs"):
        return partial(lib.asyncs.thread, lib.asyncs.Thread())
    if framework.device != "cpu" and hasattr(lib.cuda, "Stream"):
        return partial(lib.cuda.stream, lib.cuda.Stream())
    raise CannotRun("this build has no side streams on this device")


def kernel(framework: Any, params: dict[str, Any]) -> Run:
    """Issues long products on the last rank. Their time is found by reading the result, not by `wait`."""
    if framework.rank != framework.world_size - 1:
        return lambda: None
    stream = _stream(framework) if params["side_stream"] else nullcontext

    def products() -> Any:
        product = matrix
        for _ in range(8):
            product = framework.lib.matmul(product, matrix)
        return product

    def read() -> float:
        start = perf_counter()
        products().sum().item()
        return perf_counter() - start

    def step() -> None:
        with stream():
            kept[:] = [products()]

    kept: list[Any] = []
    for size in (256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192):
        matrix = _matrix(framework, size)
        known = min(read() for _ in range(4))
        if known >= KERNEL_SECONDS:
            break
    framework.report("known", known, unit="s")
    return step


def hold(framework: Any, params: dict[str, Any]) -> Run:
    """Holds `mib` on rank 0, and twice that on rank 1."""
    pieces = params["mib"] * (framework.rank + 1) // _PIECE_MIB
    held = [framework.lib.ones(size, device=framework.device) for size in [8] + [_PIECE_MIB << 18] * pieces]
    return lambda: held[0] + 1


def tenth(framework: Any, params: dict[str, Any]) -> Run:
    """Ten equal products. Where the slowdown is planted, the layer `Planted` does an eleventh."""
    lib, matrix, planted = framework.lib, _matrix(framework, params["size"]), find_spec(PLANTED_MODULE)

    class Product(lib.nn.Module):  # type: ignore[misc,name-defined]
        def forward(self, value: Any) -> Any:
            return lib.matmul(value, matrix)

    class Planted(lib.nn.Module):  # type: ignore[misc,name-defined]
        def forward(self, value: Any) -> Any:
            return lib.matmul(value, matrix) if planted else value

    model = lib.nn.Sequential(*(Product() for _ in range(10)), Planted())
    return lambda: model(matrix)


def training(framework: Any, params: dict[str, Any]) -> Run:
    """A small network, on other data in each rank. With `weigh`, it reports how far its weights moved."""
    lib, nn = framework.lib, framework.lib.nn
    network = nn.Sequential(nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.ReLU())
    model, random = framework.model(network), np.random.RandomState(framework.rank)
    images = framework.tensor(random.rand(params["batch"], 3, 32, 32).astype(np.float32) + framework.rank)
    step: Run = framework.eager_step(lambda: model(images).mean(), lib.optim.SGD(model.parameters(), lr=1e-4))

    def weigh() -> None:
        step()
        framework.report("moved", network[0].bias.abs().sum().item())

    return weigh if params.get("weigh") else step


def loading(framework: Any, _params: dict[str, Any]) -> Run:
    """Keeps loader processes, shared memory and the device in use."""
    loader = framework.lib.utils.data.DataLoader(
        [np.ones(1024, np.float32)] * 1_000_000,
        batch_size=4,
        num_workers=2,
        multiprocessing_context=multiprocessing.get_context("fork"),
    )
    held, batches = hold(framework, {"mib": 256}), iter(loader)
    return lambda: (held(), next(batches))

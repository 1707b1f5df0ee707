"""One batch from an ImageFolder under the Swin Transformer's training augmentation."""

from __future__ import annotations

import multiprocessing
from itertools import chain
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from ..frameworks.base import Framework
from ..step import Step
from .images import image_dataset


class _EndlessShuffle:
    """The same order on every side, and no end of an epoch at which workers would restart."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __iter__(self) -> Iterator[int]:
        shuffler = np.random.RandomState(0)
        while True:
            yield from shuffler.permutation(self.size).tolist()


def build(framework: Framework, params: dict[str, Any], _workload: str) -> Step:
    transform = framework.create_transform(
        input_size=224,
        is_training=True,
        interpolation="bicubic",
        color_jitter=0.4,
        auto_augment="rand-m9-mstd0.5-inc1",
        re_prob=0.25,
        re_mode="pixel",
        re_count=1,
    )
    workers = params["num_workers"]
    # A counter for each loader process, so that none needs a lock that it could be frozen with.
    images_done = multiprocessing.RawArray("q", max(workers, 1))
    stopped = multiprocessing.RawValue("b")
    own = 0

    def transform_and_count(image: Any) -> Any:
        if stopped.value:
            raise InterruptedError  # The loader waits for the batches that were begun.
        tensor = transform(image)
        images_done[own] += 1
        return tensor

    def seed(worker: int) -> None:
        nonlocal own
        own = worker
        framework.seed(worker)

    dataset = image_dataset(framework.vision, Path(params["images"]), transform_and_count)
    loader = framework.lib.utils.data.DataLoader(
        dataset,
        batch_size=params["batch_size"],
        sampler=_EndlessShuffle(len(dataset)),
        drop_last=True,
        num_workers=workers,
        worker_init_fn=seed,
        multiprocessing_context=multiprocessing.get_context("fork") if workers else None,
    )
    # The first step starts the processes. Sooner, one side's would run ahead while the other sets up.
    batches = chain.from_iterable([loader])

    def load() -> None:
        images, _ = next(batches)
        if not isinstance(images, framework.lib.Tensor):
            raise TypeError(f"the loader of {framework.name} returned a {type(images)}")

    def stop() -> None:
        stopped.value = True

    if not workers:
        return Step(load)
    # Workers finish their batches at about the same time, so a sample takes a whole round of them.
    return Step(load, workers, lambda: sum(images_done) / params["batch_size"], stop)

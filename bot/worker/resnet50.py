"""A ResNet-50 training step, or its forward pass alone."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from .frameworks import Framework
from .step import Step

CLASSES = 1000
# With hard labels one fixed batch is learnt in a step, and the gradients shrink to slow denormals.
LABEL_SMOOTHING = 0.1


def build(framework: Framework, params: dict[str, Any]) -> Step:
    lib = framework.lib
    model = _seeded(framework, _uninitialised(framework)).to(framework.device)
    if params["world_size"] > 1:
        model = framework.parallel(model)

    shape = params["input_shape"]
    random = np.random.RandomState(framework.rank)
    images = framework.tensor(random.standard_normal(shape).astype(np.float32))
    labels = np.full((shape[0], CLASSES), LABEL_SMOOTHING / CLASSES, np.float32)
    labels[np.arange(shape[0]), random.randint(CLASSES, size=shape[0])] += 1 - LABEL_SMOOTHING
    targets = framework.tensor(labels)

    def cross_entropy() -> Any:
        return -(lib.nn.functional.log_softmax(model(images), dim=1) * targets).sum(dim=1).mean()

    def forward() -> Any:
        with lib.no_grad():
            return cross_entropy()

    if not params["backward"]:
        return Step(forward)

    optimizer = lib.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    def train() -> Any:
        optimizer.zero_grad(set_to_none=False)
        loss = cross_entropy()
        loss.backward()
        optimizer.step()
        return loss

    return Step(train)


def _uninitialised(framework: Framework) -> Any:
    """Drawing weights only to replace them would be most of OneFlow's set-up time."""
    init = framework.lib.nn.init
    real = init.kaiming_normal_, init.kaiming_uniform_
    init.kaiming_normal_ = init.kaiming_uniform_ = lambda tensor, *_, **__: tensor
    try:
        return framework.vision.models.resnet50()
    finally:
        init.kaiming_normal_, init.kaiming_uniform_ = real


def _seeded(framework: Framework, model: Any) -> Any:
    """Give each parameter values that depend on its name and shape alone."""
    with framework.lib.no_grad():
        for name, parameter in model.named_parameters():
            shape = tuple(parameter.shape)
            if len(shape) > 1:
                uniform = np.random.default_rng(zlib.crc32(name.encode())).random(shape, np.float32)
                values = (uniform - np.float32(0.5)) * np.float32(2 * (6 / uniform[0].size) ** 0.5)
            else:
                values = np.full(shape, name.endswith("weight"), np.float32)
            parameter.copy_(framework.lib.from_numpy(values))
    return model

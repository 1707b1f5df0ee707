"""A training step of an image classifier, or its inference."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any, Callable

import numpy as np

from ..frameworks.base import Framework
from ..messages import CannotRun
from .labels import cross_entropy, smoothed_labels

CLASSES = 1000
# The classic rate makes models without normalisation diverge. A smaller one is the same work.
LEARNING_RATES, OTHER_LEARNING_RATE = {"resnet50": 0.01}, 1e-5
# An auxiliary head would need a loss of its own.
_OPTIONS = {name: {"aux_logits": False, "init_weights": False} for name in ("googlenet", "inception_v3")}
# flowvision's and timm's names for the models that torchvision calls otherwise.
FLOWVISION_NAMES = {
    "vit_b_16": "vit_base_patch16_224",
    "vit_b_32": "vit_base_patch32_224",
    "vit_l_16": "vit_large_patch16_224",
    "vit_l_32": "vit_large_patch32_224",
    "swin_t": "swin_tiny_patch4_window7_224",
    "swin_s": "swin_small_patch4_window7_224",
    "swin_b": "swin_base_patch4_window7_224",
}


def build(framework: Framework, params: dict[str, Any], name: str) -> Callable[[], Any]:
    lib = framework.lib
    graph, amp = params.get("graph", False), params.get("amp", False)
    framework.require(graph=graph, amp=amp)
    model = framework.model(_uninitialised(framework, name))

    shape = params["input_shape"]
    random = np.random.RandomState(framework.rank)
    images = framework.tensor(random.standard_normal(shape).astype(np.float32))
    targets = framework.tensor(smoothed_labels(random, shape[0], CLASSES))

    def loss(model: Any, images: Any, targets: Any) -> Any:
        output = model(images)
        return cross_entropy(lib, output[0] if isinstance(output, tuple) else output, targets)

    optimizer = None
    if params["backward"]:
        rate = LEARNING_RATES.get(name, OTHER_LEARNING_RATE)
        optimizer = lib.optim.SGD(model.parameters(), lr=rate, momentum=0.9)
    else:
        if amp:
            _fit_running_statistics(lib, model, images)
        model.eval()

    if graph:
        return framework.graph_step(loss, model, (images, targets), optimizer, amp)
    return framework.eager_step(partial(loss, model, images, targets), optimizer, amp)


def _fit_running_statistics(lib: Any, model: Any, images: Any) -> None:
    """Untouched, they normalise nothing, and a deep network's activations outgrow float16."""
    for module in model.modules():
        if isinstance(module, lib.nn.BatchNorm2d):
            module.momentum = 1.0
    with lib.no_grad():
        model(images)


def _uninitialised(framework: Framework, name: str) -> Any:
    """Drawing weights only to replace them would be most of OneFlow's set-up time."""
    from_timm = framework.modules[:1] == ("timm",)
    if framework.vision_name == "flowvision" or from_timm:
        name = FLOWVISION_NAMES.get(name, name)
    init = framework.lib.nn.init
    real = init.kaiming_normal_, init.kaiming_uniform_
    init.kaiming_normal_ = init.kaiming_uniform_ = lambda tensor, *_, **__: tensor
    try:
        if from_timm:
            return _of_timm(name)
        return getattr(framework.vision.models, name)(**_OPTIONS.get(name, {}))
    finally:
        init.kaiming_normal_, init.kaiming_uniform_ = real


def _of_timm(name: str) -> Any:
    """When timm is the build, torchvision's model would time none of it."""
    timm = import_module("timm")
    if not timm.is_model(name):
        raise CannotRun(f"timm has no model named {name}")
    return timm.create_model(name)

"""A workload of your own: one training step of a self-attention layer. It runs on OneFlow and on PyTorch."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np


def build(framework: Any, params: dict[str, Any]) -> Callable[[], Any]:
    lib = framework.lib  # oneflow or torch
    batch, length, width = params["shape"]

    class Attention(lib.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.project = lib.nn.Linear(width, 3 * width)
            self.out = lib.nn.Linear(width, width)

        def forward(self, tokens: Any) -> Any:
            query, key, value = self.project(tokens).chunk(3, dim=-1)
            weights = lib.softmax(query @ key.transpose(1, 2) / width**0.5, dim=-1)
            return self.out(weights @ value)

    model = framework.model(Attention())
    tokens = framework.tensor(np.random.standard_normal((batch, length, width)).astype(np.float32))
    optimizer = lib.optim.SGD(model.parameters(), lr=0.01)

    def step() -> Any:
        optimizer.zero_grad()
        loss = (model(tokens) - tokens).square().mean()
        loss.backward()
        optimizer.step()
        return loss

    return step

"""Charges a step's time to its call stacks, with no help from the workload and no GPU.

The engine is waited for whenever the stack changes, so asynchronous work counts where it was issued.
"""

from __future__ import annotations

import statistics
import sys
from collections import defaultdict
from functools import partial
from time import perf_counter
from types import CodeType, FrameType
from typing import Any, Callable, NamedTuple, Tuple

from .frameworks.base import Framework
from .messages import BACKWARD, FORWARD, LOADING, OPTIMIZER, WAITING
from .naming import first_argument, function_name, is_library, source_of

# Each entry is "KIND:NAME". A function's goes on, after tabs, with the layer it ran in and its "FILE:LINE".
Stack = Tuple[str, ...]

_MAX_DEPTH = 60


class _Function(NamedTuple):
    # None if its time counts as its caller's.
    label: str | None
    # In the workload, where the operators that it calls say more than its name.
    shows_operators: bool
    source: str


class _Call(NamedTuple):
    stack: Stack
    shows_operators: bool = False
    layer: str | None = None
    # The frame or the built-in function whose return ends the call.
    of: object = None
    # The layer that the call works for. A wrapper or a hook is outside that layer's `forward`.
    within: str = ""


def _reached(label: str | None, _gradient: Any = None, detour: bool = False) -> None:
    """Tells the tracer, which sees the call, what the backward pass works on next. None ends a detour."""


class Tracer:
    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        lib = framework.lib
        self._begin_backward = {lib.autograd.backward.__code__, lib.autograd.grad.__code__} if lib else set()
        # Without a framework, nothing is an instance of these.
        self._loader = lib.utils.data.dataloader._BaseDataLoaderIter if lib else ()
        self._layer: Any = lib.nn.Module if lib else ()
        self._tensor: Any = lib.Tensor if lib else ()
        self._optimizer = lib.optim.Optimizer if lib else ()
        self._installed = framework.installed
        self._functions: dict[CodeType, _Function] = {}
        # Holds the tensors until the backward pass, or their ids would be used again.
        self._hooked: dict[tuple[int, str], Any] = {}
        self._parameters: dict[int, Any] = {}

    def trace(self, run: Callable[[], Any], steps: int) -> dict[Stack, float]:
        """The seconds a step that each stack spent in its last entry."""
        self._seconds: dict[Stack, float] = defaultdict(float)
        self._calls = [_Call(())]
        self._backward: _Call | None = None
        self._moved = False
        self._resume = ""
        self._idle_wait = statistics.median(self._timed_wait() for _ in range(25))
        self._since = perf_counter()
        sys.setprofile(self._event)
        try:
            for _ in range(steps):
                run()
                self._hooked.clear()
        finally:
            sys.setprofile(None)
        self._framework.wait()
        return {stack: max(seconds, 0.0) / steps for stack, seconds in self._seconds.items() if stack}

    def _timed_wait(self) -> float:
        start = perf_counter()
        self._framework.wait()
        return perf_counter() - start

    def _event(self, frame: FrameType, event: str, argument: Any) -> None:
        top = self._calls[-1]
        if event == "call":
            self._enter(frame, top)
        elif event == "c_call":
            self._enter_built_in(argument, top)
        # From Python 3.12 on, a built-in method is bound anew for each event.
        elif top.of == (frame if event == "return" else argument):
            self._leave(top, argument)

    def _charge(self, stack: Stack) -> None:
        self._framework.wait()
        self._seconds[stack] += perf_counter() - self._since - self._idle_wait

    def _enter(self, frame: FrameType, top: _Call) -> None:
        code = frame.f_code
        if code is _reached.__code__:
            self._move_backward_on(frame.f_locals["label"], frame.f_locals["detour"])
            return
        function = self._functions.get(code) or self._meet(frame)
        if function.label is None:
            return
        self._charge(top.stack)
        phase, layer = self._role(frame, top.stack)
        stack = top.stack
        if phase and not any(label.startswith("phase:") for label in stack):
            stack += ("phase:" + phase,)
        owner = type(first_argument(frame))
        of_a_layer = issubclass(owner, self._layer) and "phase:" + LOADING not in stack
        within = owner.__name__ if of_a_layer else top.within
        if len(stack) < _MAX_DEPTH:
            stack += ("layer:" + layer if layer else f"{function.label}\t{within}\t{function.source}",)
        if layer:
            outer = next((call.layer for call in reversed(self._calls) if call.layer), None)
            self._hook(list(frame.f_locals.values()), outer)
            self._hook_parameters(frame.f_locals[code.co_varnames[0]], layer)
        self._calls.append(_Call(stack, function.shows_operators, layer, frame, within))
        if phase == BACKWARD and self._backward is None:
            self._backward, self._moved = self._calls[-1], False
            self._hooked.clear()
        self._since = perf_counter()

    def _enter_built_in(self, function: Any, top: _Call) -> None:
        if function.__name__ in self._framework.collectives:
            label = "phase:" + WAITING
        elif function.__name__ in self._framework.graph_runners:
            label = "graph:" + self._framework.graph_runners[function.__name__]
        elif top.shows_operators and self._is_operator(function):
            label = "operator:" + function.__name__
        else:
            return
        self._charge(top.stack)
        self._calls.append(_Call((*top.stack, label), of=function, within=top.within))
        self._since = perf_counter()

    def _leave(self, top: _Call, returned: Any) -> None:
        self._charge(top.stack)
        self._calls.pop()
        if self._backward and self._backward.of is top.of:
            self._backward = None
        if top.layer:
            self._hook(returned if isinstance(returned, (tuple, list)) else [returned], top.layer)
        self._since = perf_counter()

    def _meet(self, frame: FrameType) -> _Function:
        code, package = frame.f_code, str(frame.f_globals.get("__name__")).partition(".")[0]
        unnamed = code.co_name.startswith("<") and len(self._calls) > 1
        label = (
            None
            if unnamed or is_library(code, package, self._installed)
            else "function:" + function_name(code, frame.f_globals)
        )
        own = package not in (self._framework.name, self._framework.vision_name)
        self._functions[code] = _Function(label, own, source_of(code, frame.f_globals))
        return self._functions[code]

    def _role(self, frame: FrameType, stack: Stack) -> tuple[str | None, str | None]:
        """The phase that a call begins, and the type of layer whose forward pass it is."""
        code = frame.f_code
        if code in self._begin_backward:
            return BACKWARD, None
        if code.co_name in ("forward", "step", "zero_grad", "__next__") and code.co_argcount:
            owner = frame.f_locals.get(code.co_varnames[0])
            if isinstance(owner, self._optimizer):
                return OPTIMIZER, None
            if isinstance(owner, self._loader):
                return LOADING, None
            # Some transforms are modules, but nobody calls them layers.
            layer = isinstance(owner, self._layer) and "phase:" + LOADING not in stack
            if layer and code.co_name == "forward":
                return FORWARD, type(owner).__name__
        return None, None

    def _is_operator(self, function: Any) -> bool:
        package = (function.__module__ or "").partition(".")[0]
        return package in self._installed or isinstance(function.__self__, self._tensor)

    def _hook(self, values: Any, layer: str | None) -> None:
        """A tensor's gradient arrives just before the backward pass of the layer that made it."""
        for tensor in values:
            if isinstance(tensor, self._tensor) and tensor.requires_grad and tensor.grad_fn is not None:
                # An operation in place gives the same tensor a new maker.
                maker = tensor.grad_fn.name()
                if (id(tensor), maker) not in self._hooked:
                    self._hooked[id(tensor), maker] = tensor
                    tensor.register_hook(partial(_reached, f"layer:{layer} backward" if layer else ""))

    def _hook_parameters(self, module: Any, layer: str) -> None:
        """OneFlow adds up a weight's gradient only after it has gone on to the next layer."""
        for parameter in module._parameters.values():
            if parameter is not None and parameter.requires_grad and id(parameter) not in self._parameters:
                self._parameters[id(parameter)] = parameter
                before = partial(_reached, f"layer:{layer} backward", detour=True)
                self._framework.around_accumulation(parameter, before, partial(_reached, None))

    def _move_backward_on(self, label: str | None, detour: bool) -> None:
        if self._backward is None:
            return
        top = self._calls[-1]
        self._charge(top.stack)
        if not self._moved:
            self._framework.before_gradients_are_awaited(partial(_reached, "phase:" + WAITING))
        self._moved = True
        if label is None:
            label = self._resume
        elif not detour:
            self._resume = label
        stack = self._backward.stack
        within = label.partition(":")[2] if label.startswith("layer:") else ""
        self._calls[-1] = top._replace(stack=(*stack, label) if label else stack, within=within)
        self._since = perf_counter()

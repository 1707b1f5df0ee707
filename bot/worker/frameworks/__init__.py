"""One adapter for each framework, in a module of the framework's name."""

from importlib import import_module

from .base import Framework


def load(text: str) -> Framework:
    """`text` is FRAMEWORK:MODULE,MODULE. The modules are those of a build that is no framework itself.

    Either part may be empty.
    """
    name, _, modules = text.partition(":")
    framework: Framework = import_module("." + (name or "plain"), __name__).Adapter()
    framework.load_build(tuple(filter(None, modules.split(","))))
    return framework

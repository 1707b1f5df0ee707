"""The real builds that the tests use, and a way to plant a fault in one."""

import os
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

from benchmarks.planting import with_startup_code
from bot.errors import InstallError
from bot.measure.cache import Cache
from bot.measure.installer import Installer
from bot.measure.machine import Host
from bot.measure.pins import default_head, default_reference
from tests.real.conftest import CACHE

ONEFLOW = default_head(Host())
TORCH = default_reference(Host())
SMALL = [2, 3, 33, 33]

_HOOK = """
import os, sys, time
if sys.argv[0].endswith("start.py"):
    import builtins
    def fault(x):
        batch, rank = x.shape[0], int(os.environ.get("LOCAL_RANK", 0))
{fault}
        return x
    real_import = builtins.__import__
    def hooked(*arguments, **options):
        module = real_import(*arguments, **options)
        resnet = getattr(sys.modules.get("flowvision.models.resnet"), "ResNet", None)
        if resnet:
            builtins.__import__, forward = real_import, resnet.forward
            resnet.forward = lambda self, x: forward(self, fault(x))
        return module
    builtins.__import__ = hooked
{at_start}
"""


def planted(environment, fault="pass", at_start="pass"):
    """An interpreter with real OneFlow, in which ResNet's forward pass first runs `fault`."""
    code = {"fault": (fault, " " * 8), "at_start": (at_start, " " * 4)}
    parts = {name: textwrap.indent(textwrap.dedent(text), pad) for name, (text, pad) in code.items()}
    return with_startup_code(environment(ONEFLOW).python, _HOOK.format(**parts), Path.cwd())


def oldest_python():
    try:
        Installer(Path.cwd()).run("python", "find", "--system", "3.7")
    except InstallError:
        assert not os.environ.get("CI"), "CI needs Python 3.7, which uv cannot download"
        warnings.warn("There is no Python 3.7 and uv cannot download it: testing on 3.8", stacklevel=1)
        return "3.8"
    return "3.7"


def real_wheel(python):
    def download(folder, _lock):
        options = [
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
            f"--python-version={python}",
            f"--dest={folder}",
        ]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, ONEFLOW], check=True)

    with Cache(CACHE.with_name("wheels"), keep=1).entry([ONEFLOW, python], download) as folder:
        return next(folder.glob("*.whl"))

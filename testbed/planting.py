"""Makes a build out of an installed framework and a patch, without touching the install."""

import shlex
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Edit(NamedTuple):
    """Replaces `old`, which must occur once, in the source of a module as it is imported."""

    module: str
    old: str
    new: str


_EDITOR = """
from importlib.machinery import SourceFileLoader

def get_code(loader, name, real=SourceFileLoader.get_code):
    edits = [edit for edit in {edits!r} if edit[0] == name]
    if not edits:
        return real(loader, name)
    source = loader.get_source(name)
    for _, old, new in edits:
        if source.count(old) != 1:
            raise ImportError(f"{{name}} has {{old!r}} {{source.count(old)}} times, so it cannot be edited")
        source = source.replace(old, new)
    return loader.source_to_code(source, loader.path)

SourceFileLoader.get_code = get_code
"""
_AFTER_IMPORT = """
from importlib.machinery import SourceFileLoader

def exec_module(loader, module, real=SourceFileLoader.exec_module):
    real(loader, module)
    if module.__name__ == "oneflow":
        exec(compile({code!r}, "planted.py", "exec"), {{"flow": module, "__name__": "planted"}})

SourceFileLoader.exec_module = exec_module
"""


def with_startup_code(python: Path, code: str, parent: Path | str) -> Path:
    """An interpreter, in a new folder under `parent`, that runs `code` before anything else."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    (folder / "sitecustomize.py").write_text(code)
    wrapper = folder / "python"
    path, real = shlex.quote(str(folder)), shlex.quote(str(python))
    wrapper.write_text(f'#!/bin/sh\nPYTHONPATH={path}${{PYTHONPATH:+:$PYTHONPATH}} exec {real} "$@"\n')
    wrapper.chmod(0o755)
    return wrapper


def after_import(python: Path, code: str, parent: Path | str) -> Path:
    """An interpreter that runs `code` at the end of `import oneflow`, with the module as `flow`."""
    return with_startup_code(python, _AFTER_IMPORT.format(code=textwrap.dedent(code)), parent)


def with_edits(python: Path, edits: Sequence[Edit], parent: Path | str) -> Path:
    """The edited code has the file and the function that it would have in a pull request's build."""
    return with_startup_code(python, _EDITOR.format(edits=[tuple(edit) for edit in edits]), parent)

"""Runs the tests of the CUDA path under coverage, workers included, and fails if a line of it did not run.

The path is every line of the GPU's own files, and whatever an `if` that asks about the device leaves to a
GPU. No GPU takes part: see testbed/cuda.py.
"""

import ast
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import coverage
import pytest

ROOT = Path(__file__).resolve().parents[1]
TESTS = [
    "tests/doctor",
    "tests/machine",
    "tests/measure/test_gpu_turns.py",
    "tests/measure/test_mapped_cuda.py",
    "tests/verdict/test_thresholds_and_the_runner.py",
]
FOLDERS = ("machine", "measure", "worker", "verdict", "doctor")
WHOLE_FILES = ("gpu.py", "gpu_lock.py", "host.py", "monitor.py", "card.py")
WHOLE_FUNCTIONS = (
    *("_works_alone", "_gets_through", "_keep_fewer_alive", "charge_missing_code"),
    *("_compiling", "kernel_cache"),
)
ON_A_GPU = re.compile(r"(?<!not )\b(on_gpu|not on_cpu)|== 'cuda'|!= 'cpu'|gpus\b|\.unfit|crowded|unexplained")
ON_A_CPU = re.compile(r"(on_cpu|self\.device == 'cpu')")


def cuda_parts(tree: ast.AST) -> Iterator[ast.stmt]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name in WHOLE_FUNCTIONS:
            yield from node.body
        body = getattr(node, "body", None)
        block = body if isinstance(body, list) else []
        for index, each in enumerate(block):
            if isinstance(each, ast.If) and ON_A_GPU.search(ast.unparse(each.test)):
                yield each
            elif isinstance(each, ast.If) and ON_A_CPU.fullmatch(ast.unparse(each.test)):
                yield from each.orelse or block[index + 1 :]


def main() -> int:
    os.chdir(ROOT)
    sys.path.insert(0, str(ROOT))
    from testbed.cuda import COVERAGE_VARIABLE

    with tempfile.TemporaryDirectory() as folder:
        (log := Path(folder, "lines")).touch()
        os.environ[COVERAGE_VARIABLE] = str(log)
        measured = coverage.Coverage(data_file=None, include=f"{ROOT}/bot/*")
        with measured.collect():
            failed = pytest.main(["-q", "--tb=short", *TESTS])
        for path, _, number in (each.rpartition(":") for each in log.read_text().splitlines()):
            measured.get_data().add_lines({path: [int(number)]})
        total, missed = 0, []
        for file in sorted(file for name in FOLDERS for file in (ROOT / "bot" / name).rglob("*.py")):
            _, lines, _, missing, _ = measured.analysis2(str(file))
            tree = ast.parse(file.read_text())
            functions = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef))
            whole = (line for each in functions for line in each.body)
            parts = whole if file.name in WHOLE_FILES else cuda_parts(tree)
            wanted = {line for each in parts for line in range(each.lineno, (each.end_lineno or 0) + 1)}
            total += len(wanted.intersection(lines))
            missed += [f"{file.relative_to(ROOT)}:{line}" for line in missing if line in wanted]
    print(f"{total - len(missed)} of the CUDA path's {total} lines ran.", *missed, sep="\n")
    return int(bool(failed or missed))


if __name__ == "__main__":
    sys.exit(main())

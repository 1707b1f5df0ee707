"""The checkout that holds the tests never stands in for a package that an interpreter lacks."""

import sys
from pathlib import Path

import pytest

from testbed.planting import with_startup_code
from tests.support.files import config

TEST = "import helpers, toy\ndef test_one(benchmark):\n    benchmark(helpers.call, toy.SIDE)\n"
NAMED, OTHERWISE = '[project]\nname = "Toy"', '[build-system]\n[project]\nname = "py-toy"'


def write(files, folder="."):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def checkout(project=NAMED, package="toy/__init__.py", folder="."):
    files = {package: "SIDE = 'checkout'", "helpers/__init__.py": "call = len", "tests/test_it.py": TEST}
    write(files | {"pyproject.toml": project}, folder)


def python(*installed, editable=None):
    code = f"import sys; sys.path.append({str(Path(editable).resolve())!r})" if editable else ""
    program = with_startup_code(Path(sys.executable), code, Path("..").resolve())
    write(dict.fromkeys(installed, "SIDE = 'installed'"), program.parent)
    return program


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    (tmp_path / "checkout").mkdir()
    monkeypatch.chdir(tmp_path / "checkout")
    config("")

    def run(head, base):
        return cli("run", f"--head={head}", f"--base={base}", "--pytest=tests", "--device=cpu", "--list")

    return run


def refused(ran, side, program, module="toy"):
    return ran.code == 2 and f"The interpreter of {side}, {program}, has no module {module}," in ran.err


@pytest.mark.parametrize(("project", "module"), [(NAMED, "toy"), (OTHERWISE, "helpers or py_toy or toy")])
@pytest.mark.parametrize("package", ["toy/__init__.py", "toy.py", "src/toy/__init__.py", "toy/a/__init__.py"])
def test_the_side_that_lacks_the_package_is_named(run, project, module, package):
    checkout(project, package)
    write({"profile.py": ""})  # The standard library has one too.
    has, lacks = python(package.removeprefix("src/")), python()
    assert refused(run(has, lacks), "base", lacks, module)
    assert refused(run(lacks, has), "head", lacks, module)
    assert refused(run(lacks, lacks), "head", lacks, module)


def test_a_setup_py_makes_a_project_too(run):
    checkout("")
    write({"setup.py": ""})
    lacks = python()
    assert refused(run(python(editable="."), lacks), "base", lacks, "checkout or helpers or toy")


@pytest.mark.parametrize("project", [NAMED, OTHERWISE])
@pytest.mark.parametrize("editable", [None, ".", "../other"])
def test_helpers_come_from_the_checkout_and_a_side_may_be_editable(run, project, editable):
    checkout(project), checkout(project, folder="../other")
    write({"docker/run.py": ""})
    head = python(editable=editable) if editable else python("toy/__init__.py", "docker/__init__.py")
    ran = run(head, python("toy/__init__.py"))
    assert (ran.code, "tests/test_it.py::test_one" in ran.out) == (0, True), ran.err


def test_head_may_add_a_module(run):
    checkout()
    write({"toy_extra.py": ""})
    assert run(python("toy.py", "toy_extra.py"), python("toy.py")).code == 0


@pytest.mark.parametrize(
    "project",
    ["[tool.pytest.ini_options]", '[project]\nname = "timings"', '[build-system]\n[project]\nname = "toy"'],
)
def test_the_checkout_need_not_hold_the_package_s_source(run, project):
    checkout(project, package="unused.py")
    assert run(python("toy.py"), python("toy.py")).code == 0


def test_a_script_beside_a_compiled_module_is_not_the_package(run):
    write({"pyproject.toml": OTHERWISE, "noxfile.py": "", "tests/helpers.py": "", "tests/test_it.py": TEST})
    assert run(python("toy.py"), python("toy.py")).code == 0

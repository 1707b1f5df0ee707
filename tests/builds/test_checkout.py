"""The checkout that holds the tests never stands in for a package that an interpreter lacks."""

import sys
from pathlib import Path

import pytest

from testbed.planting import with_startup_code
from tests.support.files import config
from tests.support.wheels import wheel

TEST = "import helpers, toy\ndef test_one(benchmark):\n    benchmark(helpers.call, toy.SIDE)\n"
NAMED, OTHERWISE = '[project]\nname = "Toy"', '[project]\nname = "py-toy"'


def write(files, folder="."):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def checkout(project=NAMED, package="toy/__init__.py", folder="."):
    files = {package: "SIDE = 'checkout'", "helpers/__init__.py": "call = len", "tests/test_it.py": TEST}
    write(files | ({"pyproject.toml": project} if project else {}), folder)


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


@pytest.mark.parametrize("project", [NAMED, OTHERWISE, None])
@pytest.mark.parametrize("package", ["toy/__init__.py", "toy.py", "src/toy/__init__.py", "toy/a/__init__.py"])
def test_the_side_that_lacks_the_package_is_named(run, project, package):
    checkout(project, package)
    has, lacks = python(package.removeprefix("src/")), python()
    assert refused(run(has, lacks), "base", lacks)
    assert refused(run(lacks, has), "head", lacks)


@pytest.mark.parametrize(
    ("project", "module"), [(NAMED, "toy"), (OTHERWISE, "helpers or toy"), (None, "helpers or toy")]
)
def test_base_needs_the_package_beside_an_editable_head(run, project, module):
    checkout(project)
    lacks = python()
    assert refused(run(python(editable="."), lacks), "base", lacks, module)


@pytest.mark.parametrize(("project", "module"), [(NAMED, "toy"), (OTHERWISE, "helpers or toy")])
def test_both_sides_may_lack_it(run, project, module):
    checkout(project)
    write({"profile.py": ""})  # The standard library has one too.
    head = python()
    assert refused(run(head, python()), "head", head, module)


def test_base_needs_every_module_that_head_installs(run):
    checkout()
    write({"toy_extra.py": ""})
    base = python("toy.py")
    assert refused(run(python("toy.py", "toy_extra.py"), base), "base", base, "toy_extra")


def test_an_interpreter_needs_what_the_other_side_s_wheel_holds(run, index):
    checkout(None)
    head, base = wheel("..", "dist-1-py3-none-any.whl", {"toy/__init__.py": ""}), python()
    assert refused(run(head, base), "base", base)


@pytest.mark.parametrize("project", [NAMED, OTHERWISE])
@pytest.mark.parametrize("editable", [None, ".", "../other"])
def test_helpers_come_from_the_checkout_and_a_side_may_be_editable(run, project, editable):
    checkout(project), checkout(project, folder="../other")
    write({"docker/run.py": ""})
    head = python(editable=editable) if editable else python("toy/__init__.py", "docker/__init__.py")
    ran = run(head, python("toy/__init__.py"))
    assert (ran.code, "tests/test_it.py::test_one" in ran.out) == (0, True), ran.err


def test_a_checkout_of_nothing_but_tests_and_helpers_needs_no_installing(run):
    checkout("[tool.pytest.ini_options]", package="unused.py")
    assert run(python("toy.py"), python("toy.py")).code == 0

"""Installing with the real uv and the real companions. The wheels under test are never imported."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bot.builds.environments import Environments
from bot.builds.frameworks import FRAMEWORKS, PINS
from bot.builds.installer import PYTHONS, Installer
from bot.builds.kinds import parse_build
from bot.errors import InstallError
from bot.model.results import load_results
from testbed.releases import ONEFLOW
from tests.support.files import config
from tests.support.frameworks import CACHE, REAL
from tests.support.wheels import wheel

pytestmark = REAL

OPTIONS = ["--device=cpu", "--reference=none", "--case=resnet50-b1"]


@pytest.fixture
def cache(tmp_path, environment, monkeypatch):
    """An empty cache that shares uv's downloads with the other tests."""
    environment(ONEFLOW)
    folder = tmp_path / "cache"
    folder.mkdir()
    (folder / "uv").symlink_to(CACHE / "uv")
    monkeypatch.setenv("SPEED_STATS_CACHE", str(folder))
    yield folder
    shutil.rmtree(folder)


def test_wheels_are_cached_by_content_and_leave_no_second_copy(cache):
    def installed(folder, text):
        path = wheel(folder, files={"oneflow/planted_text.py": text})
        environments = Environments(cache, {})
        with environments.open("head", parse_build(str(path))) as made:
            environments.prune()
            assert (made.packages / "oneflow/planted_text.py").read_text() == text
            return made.python

    interrupted = Path(tempfile.mkdtemp(prefix=".tmp", dir=cache / "uv"))
    assert installed("a", "one") == installed("b", "one") != installed("a", "two")
    assert not list(cache.glob("uv/archive*/*/oneflow/planted_text.py"))
    assert not interrupted.exists()


@pytest.mark.parametrize("python", PYTHONS)
def test_the_pins_have_wheels_for_every_python(python):
    pins = [*PINS["common"], *(pin for row in FRAMEWORKS.values() for pin in row.companions)]
    options = ["--no-deps", "--only-binary=:all:", f"--python={sys.executable}", f"--python-version={python}"]
    Path("pins.in").write_text("\n".join(pins))
    found = Installer(CACHE).run("pip", "compile", str(Path("pins.in").resolve()), *options)
    assert {"numpy", "pillow", "timm"} == set(re.findall(r"(?m)^(\w+)==", found))


@pytest.mark.parametrize(("tag", "pythons"), [("cp38", ["3.8", "3.8"]), ("cp312", ["3.10", "3.12"])])
def test_a_release_takes_the_python_of_the_other_build_if_it_has_wheels_for_it(
    cli, cache, monkeypatch, tag, pythons
):
    asked, real = [], Installer.run

    def without_installing(uv, *arguments, **options):
        if arguments[0] != "venv":
            return real(uv, *arguments, **options)
        asked.append(arguments[2].removeprefix("--python="))
        raise InstallError("not now")

    monkeypatch.setattr(Installer, "run", without_installing)
    cli(
        "prepare",
        *OPTIONS,
        "--head",
        wheel(name=f"oneflow-1.0-{tag}-{tag}-linux_x86_64.whl"),
        "--base",
        ONEFLOW,
    )
    assert asked == pythons


def test_old_environments_are_pruned(cli, cache, monkeypatch):
    monkeypatch.setattr("bot.builds.environments.KEEP", 2)
    for number in range(3):
        assert cli("prepare", *OPTIONS, "--head", wheel(files={"oneflow/n.py": str(number)})).code == 0
    assert sorted(file.read_text() for file in cache.glob("environments/*/lib/*/*/oneflow/n.py")) == [
        "1",
        "2",
    ]


def test_prepare_runs_none_of_the_wheels_code(cli, cache):
    trap = f"import pathlib; pathlib.Path('{Path.cwd()}/ran').touch()"
    assert (
        cli("prepare", *OPTIONS, "--head", wheel(files={"trap.pth": trap, "oneflow/__init__.py": trap})).code
        == 0
    )
    Path("source").mkdir()
    Path("source/setup.py").write_text(trap)
    needs_a_build = wheel(requires=[f"trap @ {Path('source').absolute().as_uri()}"])
    assert cli("prepare", *OPTIONS, "--head", needs_a_build).code == 2
    assert not Path("ran").exists()


def test_the_configs_requirements_add_to_the_pins_and_replace_them(cli, cache):
    own = wheel(name="flowvision-9.9-py3-none-any.whl")
    config(f'[run.requirements]\noneflow = ["flowvision @ {own.as_uri()}", "six"]')
    assert cli("prepare", *OPTIONS, "--head", wheel()).code == 0
    installed = [folder.name for folder in cache.glob("environments/*/lib/*/*/*.dist-info")]
    assert "flowvision-9.9.dist-info" in installed
    assert any(name.startswith("six-") for name in installed)


def test_a_requirement_can_be_a_git_commit(cli, cache):
    Path("vision").mkdir()
    Path("vision/setup.py").write_text(
        "import setuptools; setuptools.setup(name='flowvision', version='9.8')"
    )
    git = ["git", "-C", "vision", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    config(
        f'[run.requirements]\noneflow = ["flowvision @ git+{Path("vision").absolute().as_uri()}@{commit}"]'
    )
    ran = cli("prepare", *OPTIONS, "--head", wheel())
    assert ran.code == 0, ran.err
    assert list(cache.glob("environments/*/lib/*/*/flowvision-9.8.dist-info"))


def test_a_head_that_cannot_be_installed_leaves_results_that_say_why(cli, cache):
    ran = cli("run", *OPTIONS, "--head", wheel(requires=["numpy<1"]))
    assert ran.code == 2
    assert "Head: could not be installed" in ran.out
    assert "numpy" in load_results(Path("speed-stats.json")).missing["head"].output


def test_a_loose_requirement_means_the_newest_release(environment):
    assert environment("oneflow<0.9.1") == environment(ONEFLOW)

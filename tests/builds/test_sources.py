"""A project's folder and git revisions, built by a backend that the project itself holds."""

import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest

from bot.builds.environments import Environments
from bot.builds.installer import Installer
from bot.builds.kinds import parse_build, parse_builds
from bot.builds.plans import WHEELS_ONLY
from bot.builds.sources.build import wheels_of
from bot.model.results import load_results
from tests.support import wheels

pytestmark = pytest.mark.usefixtures("index")

PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import pathlib, subprocess, wheels
def build_wheel(folder, *_, **__):
    tag = subprocess.run(["git", "describe", "--tags", "--abbrev=0"], capture_output=True, text=True).stdout
    files = {str(path): path.read_text() for path in pathlib.Path("pkg").rglob("*.py")}
    pathlib.Path("build").mkdir(exist_ok="/uv/git" in str(pathlib.Path.cwd()))
    hidden = any((each / ".gitignore").exists() for each in pathlib.Path.cwd().parents)
    assert not hidden or any(each in str(pathlib.Path.cwd()) for each in ("/uv/sdists", "/uv/git"))
    return wheels.wheel(folder, f"pkg-{tag.strip() or 0}-py3-none-any.whl", files).name
"""


def git(*arguments):
    settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"]
    return subprocess.check_output(["git", *_options(settings), *arguments], text=True)


def _options(settings):
    return [part for each in settings for part in ("-c", each)]


def commit(folder="."):
    git("-C", folder, "add", ".")
    git("-C", folder, "commit", "-qm", "Change")


def project(folder="."):
    Path(folder, "pkg").mkdir(parents=True)
    Path(folder, "pkg/__init__.py").write_text("def step(): pass\n")
    Path(folder, "pyproject.toml").write_text(PROJECT)
    Path(folder, "backend.py").write_text(BACKEND)
    shutil.copy(wheels.__file__, folder)


@pytest.fixture
def repository(own_case):
    own_case()
    project()
    git("init", "-qb", "main")
    commit()
    git("tag", "1.2")


def built(build):
    build = parse_build(build) if isinstance(build, str) else build
    return wheels_of([build], Path(os.environ["SPEED_STATS_CACHE"]), [])[0]


def members(build):
    with zipfile.ZipFile(built(build).path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist() if name.startswith("pkg/")}


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.usefixtures("repository")
def test_an_author_s_run_builds_once_and_touches_nothing(cli, monkeypatch):
    assert "build unchanged" in cli("run", "--head=.", "--base=git:main").out
    Path("pkg/__init__.py").write_text("from pkg.new import step\n")
    Path("pkg/new.py").write_text("def step(): pass\n")
    before = snapshot()
    assert cli("prepare", "--head=.", "--base=git:main").code == 0
    assert snapshot() == before
    monkeypatch.delattr(Installer, "run")
    ran = cli("run", "--head=.", "--base=git:main", "--budget=1s", "--out=other.json", "--format=json")
    assert ran.json["cases"][0]["seconds"].keys() == {"head", "base"}, ran.out
    base = ran.json["builds"]["base"]
    assert (base["version"], base["commit"]) == ("1.2", git("rev-parse", "main").strip())
    assert cli("prepare", "--head=.", "--base=git:main").code == 0


@pytest.mark.usefixtures("repository")
def test_ignored_and_deleted_files_are_no_source():
    Path("pkg/gone.py").touch()
    commit()
    Path("pkg/gone.py").unlink()
    Path(".gitignore").write_text("ignored.py")
    Path("pkg/ignored.py").touch()
    Path("build").mkdir()
    Path("build/stale.py").touch()
    assert list(members(".")) == ["pkg/__init__.py"]


def test_a_folder_needs_no_git():
    project("plain")
    assert built("plain").path.name == "pkg-0-py3-none-any.whl"


def test_a_remote_s_branch_in_a_shallow_clone_from_a_subfolder(monkeypatch):
    project("origin/python")
    git("init", "-qb", "main", "origin")
    commit("origin")
    git("-C", "origin", "checkout", "-qb", "other")
    Path("origin/python/pkg/other.py").touch()
    commit("origin")
    git(
        "clone",
        "-q",
        "--depth=1",
        "--no-single-branch",
        "-b",
        "main",
        Path("origin").absolute().as_uri(),
        "clone",
    )
    assert "pkg/other.py" in members(
        parse_builds({"head": "clone/python", "base": "git:origin/other"})["base"]
    )
    monkeypatch.chdir("clone/python/pkg")
    assert "pkg/other.py" in members("git:origin/other")


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_clone_s_older_commit_is_fetched_elsewhere(monkeypatch, lacking):
    project("origin")
    git("init", "-qb", "main", "origin")
    git("-C", "origin", "config", "uploadpack.allowFilter", "true")
    for text in "old", "new":
        Path("origin/pkg/__init__.py").write_text(text)
        commit("origin")
    git("clone", "-q", f"--filter={lacking}", "-o", "upstream", Path("origin").absolute().as_uri(), "clone")
    monkeypatch.chdir("clone")
    before = snapshot()
    assert members("git:main~") == {"pkg/__init__.py": "old"}
    assert snapshot() == before


def test_a_revision_s_project_in_a_subfolder_is_asked_for():
    project("python")
    git("init", "-qb", "main")
    commit()
    assert "run the command in that folder" in built("git:main").output


def test_a_generated_file_stays_older_than_its_source():
    project("plain")
    Path("plain/pkg/z_generated.py").touch()
    os.utime("plain/pkg/z_generated.py", (1e9, 1e9))
    Path("plain/backend.py").write_text(BACKEND.replace("path.read_text()", "str(path.stat().st_mtime)"))
    assert float(members("plain")["pkg/z_generated.py"]) == 1e9


@pytest.mark.usefixtures("repository")
def test_a_submodule_is_at_the_revision_s_commit(tmp_path_factory):
    other = tmp_path_factory.mktemp("module")
    git("init", "-q", other)
    (other / "inner.py").write_text("old")
    commit(other)
    git("submodule", "-q", "add", other, "pkg/module")
    commit()
    Path("pkg/module/inner.py").write_text("new")
    commit("pkg/module")
    assert [members(each)["pkg/module/inner.py"] for each in ("git:main", ".")] == ["old", "new"]


@pytest.mark.usefixtures("repository")
def test_a_revision_that_does_not_build_is_missing_and_an_unknown_one_is_an_error(cli):
    Path("backend.py").write_text("raise RuntimeError('no compiler')")
    commit()
    assert cli("run", "--head=git:main", "--base=git:1.2").code == 2
    assert "no compiler" in load_results(Path("speed-stats.json")).missing["head"].output
    ran = cli("run", "--head=git:mian")
    assert (ran.code, "has no revision 'mian'" in ran.err) == (2, True)


def test_a_release_without_a_wheel_is_built_except_in_the_container(cli, index, own_case, monkeypatch):
    own_case()
    project("pkg-0")
    shutil.make_archive(str(index / "pkg-0"), "gztar", base_dir="pkg-0")
    with monkeypatch.context() as container:
        container.setenv(WHEELS_ONLY, "1")
        assert cli("prepare", "--head=pkg==0").code == 2
    ran = cli("prepare", "--head=pkg==0")
    assert ran.code == 0, ran.err


@pytest.fixture
def reads_outside(repository):
    """A project whose wheel holds what an expression gave at the time of building."""

    def make(expression):
        seen = f'    import os\n    files["pkg/seen"] = str({expression})\n    hidden ='
        Path("backend.py").write_text(BACKEND.replace("    hidden =", seen))
        commit()

    return make


@pytest.mark.parametrize("name", ["YARL_NO_EXTENSIONS", "USE_MYPYC", "CFLAGS", "MAKEFLAGS"])
def test_a_wheel_is_built_with_the_variables_of_this_run(reads_outside, monkeypatch, name):
    reads_outside(f"os.environ.get({name!r})")
    monkeypatch.delenv(name, raising=False)
    assert members("git:main")["pkg/seen"] == "None"
    monkeypatch.setenv(name, "1")
    assert members("git:main")["pkg/seen"] == "1"


@pytest.mark.usefixtures("repository")
def test_a_new_terminal_or_step_reuses_the_wheel_and_no_value_is_stored(monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", "open-sesame")
    first = built("git:main").path
    monkeypatch.delattr(Installer, "run")
    of_a_login = ["TERM", "PWD", "OLDPWD", "SHLVL", "_", "TMUX_PANE", "SSH_TTY", "WINDOWID", "XDG_SESSION_ID"]
    for name in [*of_a_login, "GITHUB_ACTION", "GITHUB_OUTPUT", "https_proxy", "UV_OFFLINE"]:
        monkeypatch.setenv(name, "other")
    monkeypatch.setenv("PATH", os.environ["PATH"], prepend=os.pathsep)
    assert built("git:main").path == first
    stored = filter(Path.is_file, Path(os.environ["SPEED_STATS_CACHE"]).rglob("*"))
    assert [file for file in stored if b"open-sesame" in file.read_bytes() + bytes(file)] == []


def test_an_upgraded_compiler_gives_another_wheel(reads_outside, monkeypatch, tmp_path_factory):
    reads_outside('subprocess.getoutput("own-cc")')
    compiler = tmp_path_factory.mktemp("bin") / "own-cc"
    monkeypatch.setenv("PATH", str(compiler.parent), prepend=os.pathsep)
    for version in "9", "10":
        compiler.write_text(f"#!/bin/sh\necho {version}")
        compiler.chmod(0o755)
        assert members("git:main")["pkg/seen"] == version


def test_base_is_built_again_beside_a_new_head_on_a_later_day(index, monkeypatch):
    def tools_of_the_wheels():
        made = wheels_of([parse_build("."), parse_build("git:main")], cache, [])
        return [zipfile.Path(each.path, "pkg/tool").read_text() for each in made]

    def release(version):
        wheels.wheel(index, f"tool-{version}-py3-none-any.whl", {"tool/__init__.py": f"V = '{version}'"})

    cache, now = Path(os.environ["SPEED_STATS_CACHE"]), time.time()
    project()
    Path("pyproject.toml").write_text(PROJECT.replace("[]", '["tool"]'))
    seen = '    import tool\n    files["pkg/tool"] = tool.V\n    hidden ='
    Path("backend.py").write_text(BACKEND.replace("    hidden =", seen))
    git("init", "-qb", "main")
    commit()
    release(1)
    assert tools_of_the_wheels() == ["1", "1"]
    release(2)
    monkeypatch.setattr("time.time", lambda: now + 86400)
    assert tools_of_the_wheels() == ["1", "1"]
    Path("pkg/new.py").touch()
    assert tools_of_the_wheels() == ["2", "2"]


def test_a_release_without_a_wheel_is_built_with_the_variables_of_this_run(index, monkeypatch):
    project("pkg-0")
    seen = '    import os\n    files["pkg/seen"] = os.environ["USE_MYPYC"]\n    hidden ='
    Path("pkg-0/backend.py").write_text(BACKEND.replace("    hidden =", seen))
    shutil.make_archive(str(index / "pkg-0"), "gztar", base_dir="pkg-0")
    for value in "0", "1":
        monkeypatch.setenv("USE_MYPYC", value)
        environments = Environments(Path(os.environ["SPEED_STATS_CACHE"]), {})
        with environments.open("base", parse_build("pkg==0")) as made:
            assert (made.packages / "pkg/seen").read_text() == value

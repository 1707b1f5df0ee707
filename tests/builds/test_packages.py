"""Builds that are no framework, installed by the real uv from a folder of tiny wheels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.builds import wheels
from bot.builds.environments import Environments
from bot.builds.installed import modules_among
from bot.builds.installer import OWN_PYTHON, Installer
from bot.builds.kinds import parse_build
from bot.builds.plans import Planner
from bot.builds.recipes import recipe_for
from bot.errors import InstallError
from bot.model.results import load_results
from testbed.planting import with_startup_code
from tests.builds.test_sources import commit, git, project
from tests.support import nvml
from tests.support.wheels import wheel

pytestmark = pytest.mark.usefixtures("index")

WORK = "def work():\n    return sum(range({}))\ndef step():\n    work()\n"


def pure(folder, name="pkg-1.0", files=None, requires=()):
    return wheel(folder, f"{name}-py3-none-any.whl", files, requires)


def environments(requirements=(), **options):
    return Environments(Path(os.environ["SPEED_STATS_CACHE"]), {"all": list(requirements)}, **options)


def opened(build, like=None, side="head", **options):
    with environments(**options).open(side, parse_build(str(build)), like) as environment:
        return environment


def test_a_plain_package_is_measured_profiled_and_named(cli, index, own_case):
    own_case()
    pure(index, "dep-1.0"), pure(index, "dep-2.0")
    base = pure("base", "pkg-1.0", {"pkg/__init__.py": WORK.format(2000)}, ["dep<2"])
    slow = "import time; time.sleep(0.05)\n" + WORK.format(40000)
    head = pure("head", "pkg-1.1", {"pkg/__init__.py": slow}, ["dep>=2"])
    # The source beside the workload is not the build.
    Path("pkg.py").write_text("raise SystemExit")
    ran = cli("run", "--head", head, "--base", base)
    assert ran.code == 1, ran.out + ran.err
    assert all(each in ran.out for each in ("Head: pkg 1.1", "Base: pkg 1.0", "dep 1.0 to 2.0", "pkg.work"))
    results = load_results(Path("speed-stats.json"))
    assert list(results.sides) in (["head", "base"], ["base", "head"])
    assert (results.sides["head"].dependencies, results.sides["head"].framework) == ({"dep": "2.0"}, None)
    assert max(usage.import_seconds or 0 for usage in results.cases[0].usage["head"]) >= 0.05
    report = cli("report", "speed-stats.json", "--format=json").json
    assert report["changed_dependencies"] == {"dep": {"base": "1.0", "head": "2.0"}}
    assert (report["builds"]["head"]["name"], report["builds"]["base"]["version"]) == ("pkg", "1.0")
    assert "dep 1.0 to 2.0" in cli("report", "speed-stats.json", "--format=table").out
    assert "dep 1.0 to 2.0" in cli("report", "speed-stats.json", "--format=html").out


def test_an_interpreter_needs_no_framework(cli, own_case):
    own_case()
    Path("pkg.py").write_text(WORK.format(100))
    ran = cli("run", "--head", sys.executable, "--base", sys.executable, "--budget=1s", "--format=json")
    assert ran.json["cases"][0]["seconds"].keys() == {"head", "base"}, ran.out
    assert ran.json["builds"]["head"]["name"] == "Python"


@pytest.mark.parametrize(("options", "device"), [([], "cpu"), (["--device=cuda"], "cuda")])
def test_a_plain_package_runs_beside_a_gpu_that_no_pinned_framework_supports(
    cli, own_case, monkeypatch, options, device
):
    own_case()
    nvml.install(monkeypatch, nvml.Card(capability=(3, 5)))
    head = pure("head", files={"pkg/__init__.py": WORK.format(100)})
    ran = cli("run", "--head", head, "--budget=1s", "--format=json", *options)
    assert ran.verdicts == {"step": "measured"}, ran.out
    assert load_results(Path("speed-stats.json")).machine.device == device


def test_a_package_gets_the_framework_that_it_requires_or_that_the_config_gives(index):
    for name in "torch-1.0", "torch-2.0", "oneflow-1.0":
        pure(index, name)
    planner = Planner(Path(os.environ["SPEED_STATS_CACHE"]), {"all": ["oneflow"]})
    own = parse_build(str(pure("own", requires=["torch"])))
    assert [planner.plan(own, preferred).runs_on for preferred in ([], ["torch==1.0"])] == [
        "torch==2.0",
        "torch==1.0",
    ]
    bare = parse_build(str(pure("bare", "flowvision-1.0")))
    recipe = recipe_for(planner.plan(bare), {"all": ["oneflow"]}, ())
    assert (recipe.trusted, recipe.companions[:3]) == ([], ["oneflow==1.0", "numpy", "pillow"])
    assert any(line.startswith("nvidia-cudnn") for line in recipe.companions)


@pytest.mark.parametrize(
    ("requires", "python", "runs_on"),
    [("torch", "3.12", "torch==1.0"), ("torch>1", OWN_PYTHON, "torch==2.0")],
)
def test_a_package_takes_an_older_python_for_the_framework_that_suits_the_gpu(
    index, requires, python, runs_on
):
    wheel(index, "torch-1.0-cp312-none-any.whl"), pure(index, "torch-2.0")
    planner = Planner(Path(os.environ["SPEED_STATS_CACHE"]), {})
    plan = planner.plan(parse_build(str(pure("own", requires=[requires]))), ["torch==1.0"])
    assert (plan.build.python, plan.runs_on) == (python, runs_on)


def test_a_plain_package_is_never_given_the_built_in_suite(cli):
    ran = cli("run", "--device=cpu", "--head", pure("dist"))
    assert (ran.code, "cases of its own" in ran.err) == (2, True)
    assert not list(Path(os.environ["SPEED_STATS_CACHE"]).glob("*/*/bin"))


def test_head_takes_the_versions_of_an_older_base_except_those_that_it_changes(index):
    for name in "kept", "raised", "dropped", "configured":
        pure(index, f"{name}-1.0")
    base = opened(pure("base", requires=["kept", "raised", "dropped"]), requirements=["configured"])
    for name in "kept", "raised", "configured":
        pure(index, f"{name}-2.0")
    head = pure("head", requires=["kept", "raised>1"])
    assert opened(head, requirements=["configured"]).dependencies["kept"] == "2.0"
    wanted = {"configured": "1.0", "kept": "1.0", "raised": "2.0"}
    assert opened(head, base, requirements=["configured"]).dependencies == wanted


@pytest.mark.parametrize(("theirs", "ours"), [([], ["torch"]), (["torch"], [])])
def test_head_takes_base_s_versions_when_it_adds_or_drops_a_framework(index, theirs, ours):
    unpinned = ["numpy", "pillow", "timm"]
    for name in "kept", "torch", "torchvision", *unpinned:
        pure(index, f"{name}-1.0")
    base = opened(pure("base", requires=["kept", *theirs]), requirements=unpinned)
    pure(index, "kept-2.0")
    head = opened(pure("head", requires=["kept", *ours]), base, requirements=unpinned)
    assert (head.dependencies["kept"], "torch" in head.dependencies) == ("1.0", bool(ours))


def test_what_prepare_made_is_found_without_uv(cli, index, own_case, monkeypatch):
    own_case()
    pure(index, "dep-1.0"), pure(index, "dep-2.0"), pure(index, requires=["dep<2"])
    head = ["--head", pure("head", "pkg-1.1", requires=["dep"])]
    calls = [head, [*head, "--base=pkg==1.0"]]
    assert [cli("prepare", *each).code for each in calls] == [0, 0]
    monkeypatch.delattr(Installer, "run")
    assert [cli("prepare", *each).code for each in calls] == [0, 0]


def test_both_sides_get_a_python_that_head_allows(cli, own_case):
    own_case()
    metadata = "Metadata-Version: 2.1\nName: pkg\nVersion: 1.0\nRequires-Python: <3.11\n"
    head = pure("head", files={"pkg-1.0.dist-info/METADATA": metadata})
    assert cli("prepare", "--head", head, "--base", pure("base")).code == 0
    made = Path(os.environ["SPEED_STATS_CACHE"]).glob("packages/*/lib/*")
    assert [each.name for each in made] == ["python3.10"] * 2


def test_tools_yield_to_the_config_and_to_the_build(index):
    pure(index, "tool-1.0", requires=["pkg>=5"]), pure(index, "tool-2.0"), pure(index, "pkg-5.0")
    head = pure("head")
    made = opened(head, tools=["tool>=2", "pkg==5.0"], requirements=["tool==1.0"])
    assert (made.dependencies, made.package.version) == ({"tool": "1.0"}, "1.0")
    assert opened(head, side="reference", tools=["tool"]).dependencies == {}


def test_no_code_of_the_build_or_its_dependencies_runs(index):
    trap = f"import pathlib; pathlib.Path('{Path.cwd()}/ran').touch()"
    pure(index, "dep-1.0", {"dep.pth": trap})
    base = opened(pure("base", files={"base.pth": trap}, requires=["dep"]))
    opened(pure("head", files={"head.pth": trap}, requires=["dep"]), base)
    Path("source-1.0").mkdir()
    Path("source-1.0/setup.py").write_text(trap)
    shutil.make_archive(str(index / "source-1.0"), "gztar", base_dir="source-1.0")
    with pytest.raises(InstallError, match="source"):
        opened(pure("sdist", requires=["source"]))
    assert not Path("ran").exists()


def test_only_the_config_may_name_a_url(index):
    line = f"dep @ {pure('elsewhere', 'dep-3.0').as_uri()}"
    with pytest.raises(InstallError, match="requires dep from a URL"):
        opened(pure("head", requires=[line]))
    assert opened(pure("head", requires=[line]), requirements=[line]).dependencies == {"dep": "3.0"}
    pure(index, "dep-1.0")
    assert opened(pure("extra", requires=[f"{line} ; extra == 'x'"])).dependencies == {}
    assert (
        "3.0" not in opened(pure("own", requires=["pkg[x]", f"{line} ; extra == 'x'"])).dependencies.values()
    )


@pytest.mark.parametrize(
    ("files", "modules"),
    [
        (["yaml/__init__.py", "yaml/a.py", "_yaml/__init__.py", "tests/__init__.py"], ["yaml", "_yaml"]),
        (["google/proto/__init__.py", "google/proto/a/__init__.py"], ["google.proto"]),
        (["other/__init__.py", "other/a.py", "pkg.cpython-311-x86_64-linux-gnu.so"], ["pkg", "other"]),
    ],
)
def test_the_module_that_stands_for_a_package(files, modules):
    assert modules_among("pkg", list(map(Path, files))) == modules


@pytest.fixture
def python_first(monkeypatch):
    """Puts another installation of this Python first on the PATH, and returns its program."""

    def install(name):
        real = Path(sys.executable).resolve()
        program = Path(name, "bin", f"python{OWN_PYTHON}").absolute()
        program.parent.mkdir(parents=True)
        shutil.copy(real, program)
        Path(name, "lib").symlink_to(Path(sys.base_prefix, "lib"))
        monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
        return program

    monkeypatch.setenv("PYENV_ROOT", str(Path("none").absolute()))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    return install


def test_head_reaches_a_linked_python_by_the_same_path_as_base(python_first, monkeypatch):
    python_first("real")
    Path("link").symlink_to("real")
    monkeypatch.setenv("PATH", str(Path("link/bin").absolute()), prepend=os.pathsep)
    base = opened(pure("base"))
    head = opened(pure("head", "pkg-1.1"), like=base)
    ask = ["-c", "import os; print(os.__file__)"]
    assert len({subprocess.check_output([each.python, *ask]) for each in (base, head)}) == 1


def test_head_gets_the_very_python_of_an_older_base(python_first):
    old = python_first("old")
    base = opened(pure("base"))
    new = python_first("new")
    head = pure("head", "pkg-1.1")
    assert opened(head).python.resolve() == new
    assert [each.python.resolve() for each in (base, opened(head, base))] == [old, old]


def test_an_environment_whose_python_is_gone_is_made_again(python_first):
    old = python_first("old")
    assert opened(pure("base")).python.resolve() == old
    shutil.rmtree("old")
    new = python_first("new")
    assert opened(pure("base")).python.resolve() == new


def test_a_requirement_s_file_that_changed_reaches_both_sides():
    for text in "old", "newer":
        lines = [f"dep @ {pure('own', 'dep-1.0', {'dep/text': text}).as_uri()}"]
        assert (opened(pure("base"), requirements=lines).packages / "dep/text").read_text() == text


def test_a_requirement_s_folder_that_changed_is_built_again():
    project("dep")
    lines = [f"pkg @ {Path('dep').absolute().as_uri()}"]
    for text in "old", "newer":
        Path("dep/pkg/__init__.py").write_text(text)
        shutil.rmtree("dep/build", ignore_errors=True)
        made = opened(pure("base", "own-1.0"), requirements=lines)
        assert (made.packages / "pkg/__init__.py").read_text() == text


@pytest.mark.parametrize("branch", ["", "@main"])
def test_head_gets_the_commit_that_an_older_base_has_of_a_requirement(branch):
    project("dep")
    git("init", "-qb", "main", "dep")
    Path("dep/pkg/__init__.py").write_text("old")
    commit("dep")
    lines = [f"pkg @ git+{Path('dep').absolute().as_uri()}{branch} ; python_version > '3'"]
    base = opened(pure("base", "own-1.0"), requirements=lines)
    Path("dep/pkg/__init__.py").write_text("new")
    commit("dep")
    head = opened(pure("head", "own-1.1"), base, requirements=lines)
    assert [(each.packages / "pkg/__init__.py").read_text() for each in (base, head)] == ["old", "old"]


def test_a_run_hashes_and_plans_each_build_once(cli, index, own_case, monkeypatch):
    def counted(owner, name):
        calls, real = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
        return calls

    own_case()
    pure(index)
    hashed, planned = counted(wheels, "ThreadPoolExecutor"), counted(Planner, "_find")
    assert cli("prepare", "--head", pure("head", "pkg-1.1"), "--base", pure("base")).code == 0
    assert (len(hashed), len(planned)) == (2, 2)
    pure(index, "pkg-2.0")
    assert cli("prepare", "--head=pkg==2.0", "--base=pkg==1.0").code == 0
    assert len(planned) == 4


def test_a_run_asks_an_interpreter_for_its_frameworks_once(cli, own_case):
    own_case()
    Path("pkg.py").write_text(WORK.format(100))
    note = f"import sys\nif sys.argv[0] == '-c': open('{Path.cwd()}/asked', 'a').write('x')"
    python = with_startup_code(Path(sys.executable), note, Path.cwd())
    assert cli("run", "--head", python, "--budget=1ms").code == 0
    assert Path("asked").read_text() == "x"

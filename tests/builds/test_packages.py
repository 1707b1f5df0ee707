"""Builds that are no framework, installed by the real uv from a folder of tiny wheels."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from bot.builds.environments import Environments
from bot.builds.installed import _modules
from bot.builds.installer import Installer
from bot.builds.kinds import parse_build
from bot.builds.plans import Planner
from bot.builds.recipes import recipe_for
from bot.errors import InstallError
from bot.model.results import load_results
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
    assert _modules("pkg", list(map(Path, files))) == modules

import re
from pathlib import Path

import pytest
import yaml

from bot.config.schema import load_config
from testbed.hub.git import git
from tests.support.files import ROOT, config

FOLDER = Path(".github/workflows")
EXAMPLE = (ROOT / "examples/workflows/ci.yml").read_text()
BUILD = EXAMPLE.partition("  speed-test:")[0]


def uploader(name="wheel", path="dist/*.whl"):
    return {"steps": [{"uses": "actions/upload-artifact@v6", "with": {"name": name, "path": path}}]}


def workflow(file="ci.yml", on=("pull_request",), jobs=None, **more):
    data = {"on": list(on) if isinstance(on, tuple) else on, "jobs": jobs or {"build": uploader()}, **more}
    (FOLDER / file).write_text(yaml.dump(data))


def written():
    return {path.name: path.read_text() for path in FOLDER.glob("speed-stats*")}


def job_in(ran):
    return re.search(r"^ +speed-test:\n( .*\n)+", ran.out, re.MULTILINE)[0]


@pytest.fixture
def init(cli):
    git("init", "--quiet", "--initial-branch=master")
    FOLDER.mkdir(parents=True)
    (FOLDER / "ci.yml").write_text(BUILD)
    return lambda *more: cli("init", "--action=OWNER/speed-stats@v1", "--runs-on=self-hosted,gpu", *more)


@pytest.mark.parametrize(
    ("project", "settings", "gpu", "cases"),
    [
        ('name = "tidy"', "", False, True),
        ('name = "tidy"', '[[case]]\nname = "a"\nworkload = "a.py:a"', False, False),
        ('name = "tidy"\ndependencies = ["torch>=2"]', "", True, False),
        ('name = "flowvision"', '[run]\nrequirements = ["oneflow==0.9.0"]', True, False),
    ],
)
def test_a_plain_package_is_asked_for_cases_and_not_about_a_gpu(init, project, settings, gpu, cases):
    Path("pyproject.toml").write_text(f"[project]\n{project}")
    config(settings)
    said = init().out
    assert ("With a GPU" in said, "Name your benchmarks" in said) == (gpu, cases)


@pytest.mark.parametrize("history", [False, True])
def test_the_examples_are_its_output_and_are_short(init, history):
    ran = init(*["--history"] * history)
    examples = [
        *ROOT.glob("examples/workflows/speed-stats*"),
        *list(ROOT.glob("examples/history/*")) * history,
    ]
    assert written() == {path.name: path.read_text() for path in examples}
    lines = [line for text in written().values() for line in text.splitlines()]
    assert (len(written()), sum(not line.lstrip().startswith("#") for line in lines) <= 70) == (2, True)
    assert BUILD + job_in(ran) == EXAMPLE
    assert job_in(ran) in (ROOT / "README.md").read_text()
    assert ((FOLDER / "ci.yml").read_text(), "In ci.yml" in ran.out) == (BUILD, False)


def test_it_overwrites_nothing_and_then_writes_nothing(init):
    (FOLDER / "speed-stats-config.yml").write_text("mine")
    ran = init()
    assert (ran.code, "overwrites nothing" in ran.err) == (2, True)
    assert written() == {"speed-stats-config.yml": "mine"}


def test_a_second_time_from_a_subfolder_changes_nothing(init, monkeypatch):
    init()
    monkeypatch.chdir(".github")
    ran = init()
    assert (ran.code, ran.out.count("is up to date")) == (0, 2)


@pytest.mark.parametrize(
    ("remote", "head", "found"),
    [(["main", "trunk"], "trunk", "trunk"), (["main", "x"], None, "main"), (["main", "master"], None, None)],
)
def test_the_default_branch_is_the_remotes(init, remote, head, found):
    git("commit", "--quiet", "--allow-empty", "--message=First")
    git("remote", "add", "origin", "elsewhere")
    for name in remote:
        git("update-ref", f"refs/remotes/origin/{name}", "HEAD")
    if head:
        git("symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{head}")
    ran = init()
    assert f"push: {{branches: [{found}]}}" in ran.out if found else "--branch" in ran.err
    assert "The default branch is mine." in init("--branch=mine").out


@pytest.mark.parametrize(
    ("files", "option", "value"),
    [
        ({"ci.yml": None, "other.yaml": None}, "--workflow", "other.yaml"),
        ({"ci.yml": {"a": uploader("cpu"), "b": uploader("cuda")}}, "--artifact", "cuda"),
        ({"ci.yml": {"a": uploader("wheel-${{ matrix.py }}")}}, "--artifact", "wheel-3.10"),
        ({"ci.yml": {"a": uploader("out", "out")}}, "--artifact", "out"),
        ({"ci.yml": {"a": uploader(), "b": uploader()}}, "--job", "b"),
    ],
)
def test_where_it_cannot_tell_it_names_the_option(init, files, option, value):
    for file, jobs in files.items():
        workflow(file, jobs=jobs)
    ran = init()
    assert (ran.code, option in ran.err, written()) == (2, True, {})
    ran = init(option, value)
    assert (ran.code, f" {value}" in ran.out.splitlines()[2]) == (0, True)


def test_an_upload_that_it_cannot_see_can_be_named(init):
    workflow(jobs={"call": {"uses": "./.github/workflows/elsewhere.yml"}})
    assert "--job" in init().err
    assert "needs: call\n" in init("--artifact=wheel", "--job=call").out


@pytest.mark.parametrize("on", ["pull_request", "push"])
def test_a_wheel_from_a_called_workflow_belongs_to_the_caller(init, on):
    workflow(on=on, jobs={"call": {"uses": "./.github/workflows/middle.yml"}}, name="Caller")
    workflow("middle.yml", "workflow_call", {"on": {"uses": "./.github/workflows/build.yaml"}})
    workflow(
        "build.yaml", "workflow_call", {"a": uploader(), "b": {"uses": "./.github/workflows/middle.yml"}}
    )
    assert "needs: call\n" in job_in(init())
    assert "workflows: [Caller, " in written()["speed-stats.yml"]


def test_an_artifact_named_after_its_commit_needs_a_fixed_name(init):
    workflow(jobs={"build": uploader("wheel-${{ github.sha }}")})
    assert "give the artifact a fixed one" in init().err


def test_releases_logs_and_broken_files_do_not_confuse_it(init):
    workflow(jobs={"logs": uploader("logs", "build/*.log"), "build": uploader(), "odd": "text"})
    workflow("release.yml", on={"push": {"tags": ["v*"]}})
    workflow("lint.yml", jobs={"lint": {}}, name="Lint")
    (FOLDER / "broken.yml").write_text("jobs: [")
    ran = init()
    assert (ran.code, "broken.yml cannot be read" in ran.err, 'a failure of "Lint"' in ran.out) == (
        0,
        True,
        True,
    )
    assert "workflows: [.github/workflows/ci.yml, " in written()["speed-stats.yml"]


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"on": "push"}, "Add `pull_request:`"),
        ({"on": {"pull_request": {"paths": ["src"]}}}, "`paths` filter of `pull_request`"),
        ({"on": {"pull_request": None, "push": {"tags": ["v*"]}}}, "Run it on `push"),
        ({"on": {"push": {"branches": ["**", "!master"]}}}, "Run it on `push"),
        ({"on": {"push": {"paths-ignore": ["docs"]}}}, "`paths` filter of `push`"),
        ({"on": {"pull_request": {"types": ["opened", "labeled"]}}}, "Add synchronize, reopened to"),
        ({"on": {"pull_request": {"branches": "release/*"}}}, "`pull_request` take master"),
        ({"jobs": {"a": uploader() | {"if": "github.event_name == 'push'"}}}, "no `if:` keeps the job a"),
        (
            {"jobs": {"a": {"steps": [uploader()["steps"][0] | {"if": "github.ref_type == 'tag'"}]}}},
            "no `if:`",
        ),
        ({"jobs": {"a": uploader() | {"concurrency": "build"}}}, "End its concurrency group"),
        ({}, "add `merge_group:`"),
        ({"concurrency": {"group": "${{ github.ref }}"}}, "End its concurrency group"),
    ],
)
def test_it_says_what_the_build_workflow_lacks(init, more, said):
    workflow(**more)
    assert said in init().out


def test_odd_names_stay_text(init):
    workflow(name="C++ [gpu]: it's #1", jobs={"build": uploader("no, {wheel}")})
    job = yaml.safe_load(job_in(init("--runs-on=3.10")))["speed-test"]
    assert job["runs-on"] == ["self-hosted", "gpu", "3.10"]
    ours = yaml.safe_load(written()["speed-stats.yml"])
    assert ours[True]["workflow_run"]["workflows"][0] == r"C\+\+ \[gpu\]: it's #1"
    assert ours["jobs"]["publish"]["steps"][0]["with"]["head-artifact"] == "no, {wheel}"


def test_a_windows_file_named_with_a_joined_emoji_is_read(init):
    name = "\U0001f477\u200d\u2640\ufe0f 构建"
    (FOLDER / "ci.yml").write_text(BUILD.replace("name: CI", f"name: {name}"), "utf-8-sig", newline="\r\n")
    assert BUILD + job_in(init()) == EXAMPLE
    assert yaml.safe_load(written()["speed-stats.yml"])[True]["workflow_run"]["workflows"][0] == name


def test_other_workflows_are_named_as_they_must_be_pasted(init):
    workflow("lint.yml", jobs={"lint": {}}, name="C++, lint")
    assert yaml.safe_load(re.search("a failure of (.*) should", init().out)[1]) == r"C\+\+, lint"


def test_a_build_of_the_head_a_config_and_the_indentation_are_followed(init):
    text = BUILD.replace("persist-credentials: false", "ref: ${{ github.event.pull_request.head.sha }}")
    (FOLDER / "ci.yml").write_text(text := re.sub(r"(?m)^  ", "    ", text))
    config('[gate]\nlabel = "ship"').rename("own.toml")
    ran = init("--config=own.toml")
    files = [text + job_in(ran), *written().values()]
    steps = [step for each in files for job in yaml.safe_load(each)["jobs"].values() for step in job["steps"]]
    ours = [step["with"] for step in steps if step.get("uses", "").startswith("OWNER")]
    assert [each["config"] for each in ours] == ["own.toml"] * 5
    assert (sum(each.get("built") == "head" for each in ours), "for a merge bot, ship." in ran.out) == (
        2,
        True,
    )


@pytest.mark.parametrize(
    ("more", "said"),
    [
        (["--runs-on=${{ secrets.X }}"], "as plain text"),
        (["--runs-on=two\nlines"], "as plain text"),
        (["--workflow=gone.yml"], "It has: ci.yml"),
        (["--job=gone"], "no job 'gone'"),
        (["--artifact=gone"], "the artifact gone"),
        (["--config=../outside.toml"], "outside the repository"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(init, more, said):
    ran = init(*more)
    assert (ran.code, said in ran.err, written()) == (2, True, {})


def test_the_workflow_and_the_config_that_it_suggests_are_all_that_a_plain_package_needs(init):
    Path("pyproject.toml").write_text('[project]\nname = "tidy"')
    (FOLDER / "ci.yml").unlink()
    suggested = init().err.partition("\n\n")[2]
    workflow(jobs={"test": {}})
    job = init().err.partition("\n\n")[2]
    assert job.startswith("  wheel:") and suggested.endswith(job)
    (FOLDER / "ci.yml").write_text(suggested)
    ran = init()
    assert (ran.code, "needs: wheel" in ran.out, "In ci.yml" in ran.out) == (0, True, False)
    config(re.search(r" +\[\[pytest.*\n.*", ran.out)[0])
    assert [case.uncollected for case in load_config(None).cases] == ["benchmarks"]


def test_what_is_missing_is_named(cli):
    assert "--action OWNER/REPO@REF" in cli("init").err
    assert "--runs-on" in cli("init", "--action=a/b@c").err
    assert "not in a git repository" in cli("init", "--action=a/b@c", "--runs-on=gpu").err
    git("init", "--quiet")
    assert "has no workflow" in cli("init", "--action=a/b@c", "--runs-on=gpu").err

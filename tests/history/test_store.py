"""`history` on a folder and on a data branch, and who may write there."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import get_args

import pytest

from benchmarks.change_points import START, sha
from bot.github.artifacts import results_name
from bot.history import store
from bot.history.branch import open_branch
from bot.history.condense import condense
from bot.history.summary import BRANCH, Summary, summary_path
from bot.model.results import MemoryStore, load_results
from bot.render.comment import notices
from bot.system.writing import write_whole
from testbed.hub import events
from testbed.hub.git import bare_repository, git, stored
from testbed.hub.server import Server
from tests.support.files import ROOT, case, results

FOLDER = Path("speed-stats-history")
# As the first release wrote it. It must stay readable.
FORMAT_1 = (
    f'{{"format":1,"commit":"{"a" * 40}","date":"2024-05-17T09:30:00Z","machine":"GeForce GTX 1080",'
    '"cases":[{"name":"step","workload":"resnet50","params":{"world_size":1},"seconds":0.1,"speed":1.2,'
    '"best_seconds":0.09,"best_speed":1.25,"changes":[198,198,198,198,198]}],'
    f'"base_commit":"{"b" * 40}","attempt":2,"reference":"torch 1.13.1","driver":"535.1"}}\n'
)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("bot.history.branch.sleep", lambda _: None)


@pytest.fixture
def record(cli):
    def run(number, *files, options=()):
        date = (START + timedelta(hours=number)).isoformat()
        return cli("history", "--record", *files, f"--commit={sha(number)}", f"--date={date}", *options)

    return run


@pytest.fixture(params=["folder", "branch"])
def where(request):
    return [f"--remote={bare_repository().name}"] if request.param == "branch" else []


def slower(change, name="step"):
    return case(name, [{"head": [0.1 * (1 + change)], "base": [0.1]}] * 5)


def test_a_run_recorded_twice_is_stored_once(record, where):
    assert "Recorded" in record(1, results(), options=where).err
    again = record(1, results(), options=where)
    assert (again.code, "recorded already" in again.err) == (0, True)
    assert len(stored("remote.git") if where else list(FOLDER.glob("*/*/*"))) == 1
    assert "step on GeForce GTX 1080: 1 commit" in again.out


def test_shards_combine_and_a_newer_attempt_replaces_its_own_cases(cli, record, where):
    record(1, results(slower(0.01, "one"), attempt=2), options=where)
    record(1, results(slower(0.5, "one")), results(slower(0.02, "two"), file="two.json"), options=where)
    listed = cli("history", "--format=json", *where).json
    changes = {each["case"]: [round(point["change"], 3) for point in each["points"]] for each in listed}
    assert changes == {"one": [0.01], "two": [0.02]}


def test_twelve_writers_at_once_lose_nothing(cli, where):
    measured, start = load_results(Path(results())), threading.Barrier(12)

    def write(number):
        entries = [condense(measured, sha(number), START)]
        with open_branch("remote.git", {}) if where else nullcontext(store.Folder(FOLDER)) as kept:
            start.wait()
            return kept.change("Record", lambda root: store.add(root, "", entries))

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(write, range(12))) == [1] * 12
    (series,) = cli("history", "--format=json", *where).json
    assert {point["commit"] for point in series["points"]} == set(map(sha, range(12)))


def on_receiving(script):
    hook = bare_repository() / "hooks/pre-receive"
    git("-C", "remote.git", "config", "core.hooksPath", hook.parent)
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)


def test_a_refused_push_is_an_error_that_names_the_permission(record):
    on_receiving("exit 1")
    ran = record(1, results(), options=["--remote=remote.git"])
    assert (ran.code, "contents: write" in ran.err, stored("remote.git")) == (2, True, [])


def test_a_first_push_that_fails_once_is_made_again(record):
    on_receiving("test -e refused || { touch refused; exit 1; }")
    ran = record(1, results(), options=["--remote=remote.git"])
    assert (ran.code, "Recorded" in ran.err, len(stored("remote.git"))) == (0, True, 1)


@pytest.mark.parametrize(
    ("heads", "bases", "chained"),
    [
        ("123", "000", 0.1),
        ("123", "012", 0.331),
        ("123", "011", 0.21),
        ("999", "000", 0.1),
        ("999", "999", 0.331),
    ],
    ids=["a release", "the parent", "a recorded commit", "a head that misnames itself", "edits of one build"],
)
def test_without_base_commit_the_builds_say_what_base_was(record, heads, bases, chained):
    for number, commits in enumerate(zip(heads, bases, strict=True), 1):
        sides = {
            side: {"framework": "oneflow", "version": "1.0", "commit": sha(int(commit))[:7]}
            for side, commit in zip(("head", "base"), commits, strict=True)
        }
        ran = record(number, results(slower(0.1), sides=sides), options=["--format=json"])
    assert ran.json[0]["points"][-1]["chained"] == pytest.approx(chained, abs=1e-3)


def test_what_could_not_be_read_again_is_not_stored(record, monkeypatch):
    ran = record(1, results(case(params={"text": "\ud800"})))
    assert (ran.code, "'text' cannot hold" in ran.err) == (2, True)
    monkeypatch.setattr("bot.history.entries.MAX_BYTES", 100)
    assert (record(1, results()).code, list(FOLDER.rglob("*.json"))) == (2, [])


def test_in_a_checkout_head_and_origin_are_the_defaults_and_nothing_there_changes(cli):
    git("init", "--quiet")
    git("commit", "--quiet", "--allow-empty", "--message=One")
    git("remote", "add", "origin", bare_repository())
    refs = git("for-each-ref")
    assert cli("history", "--remote", "--record", results()).code == 0
    assert [entry["commit"] for entry in stored("remote.git")] == [git("rev-parse", "HEAD")]
    assert git("for-each-ref") == refs


def test_a_relative_remote_is_found_from_a_subfolder(cli, monkeypatch):
    git("init", "--quiet")
    git("commit", "--quiet", "--allow-empty", "--message=One")
    remote = bare_repository()
    git("remote", "add", "origin", remote.name)
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert (cli("history", "--remote", "--record", results()).code, len(stored(remote))) == (0, 1)


@pytest.mark.parametrize(("built", "code"), [("HEAD", 0), ("HEAD~", 2), (None, 0)])
def test_results_of_another_commit_are_not_filed_under_head(cli, built, code):
    git("init", "--quiet")
    for message in "One", "Two":
        git("commit", "--quiet", "--allow-empty", f"--message={message}")
    head = {
        "framework": "oneflow",
        "version": "1.0",
        "commit": git("rev-parse", built)[:7] if built else "abcdef0",
    }
    assert (cli("history", "--record", results(sides={"head": head})).code, FOLDER.exists()) == (
        code,
        not code,
    )


def test_a_run_recorded_under_another_date_is_still_stored_once(record):
    record(1, results())
    record(1, results(), options=["--date=2030-01-01"])
    assert len(list(FOLDER.glob("results/*/*.json"))) == 1


@pytest.mark.parametrize("prefix", ["commit", "commit/"])
def test_a_link_needs_no_closing_slash(record, prefix):
    record(1, results(), options=["--dashboard=index.html", f"--commit-url=https://host.invalid/{prefix}"])
    assert f'href="https://host.invalid/commit/{sha(1)}"' in Path("index.html").read_text()


def test_format_1_is_read(cli):
    write_whole(FOLDER / "results/aa/old.json", FORMAT_1.encode())
    ((point,),) = [series["points"] for series in cli("history", "--format=json").json]
    assert point == {
        "commit": "a" * 40,
        "date": "2024-05-17T09:30:00+00:00",
        "seconds": 0.1,
        "change": pytest.approx(0.02, abs=1e-4),
        "chained": pytest.approx(0.02, abs=1e-4),
        "relative_speed": 1.2,
        "reference": "torch 1.13.1",
    }


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (FORMAT_1[:90], "it is damaged"),
        ("[" * 100_000, "it is damaged"),
        (FORMAT_1.replace("0.1,", "NaN,"), "cases[0].seconds"),
        (FORMAT_1.replace("2024-05-17T09:30:00Z", "0001-01-01T00:00:00+05:00"), "out of range"),
        ('{"format": 2}', "Upgrade speed-stats"),
    ],
    ids=["cut off", "nested", "nan", "date", "newer"],
)
def test_an_entry_that_cannot_be_read_is_named_and_kept_and_stops_no_other(record, content, said):
    write_whole(bad := FOLDER / "results/aa/bad.json", content.encode())
    ran = record(1, results(), options=["--dashboard=index.html"])
    assert "1 entry could not be read" in Path("index.html").read_text()
    assert (ran.code, "results/aa/bad.json" in ran.err, said in ran.err) == (2, True, True)
    assert ("1 commit" in ran.out, bad.read_text()) == (True, content)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "holds no history"),
        (["--remote=nowhere"], "There is no remote or path"),
        (["--remote=."], "Check the remote"),
        (["--record"], "Name the results"),
        (["--folder=results.json"], "is a file"),
        (["--commit-url=https://host.invalid/"], "links of --dashboard"),
        (["--dashboard=index.html", "--commit-url=host.invalid/"], "not a web address"),
        (["--date=2024-01-01"], "describe the results of --record"),
        (["--record", "results.json"], "give both --commit and --date"),
        (["--record", "results.json", f"--commit={sha(1)}", "--date=today"], "is not a date"),
        (["--record", "empty.json", f"--commit={sha(1)}", "--date=2024-01-01"], "no case has timings"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(cli, arguments, said):
    results()
    results(case(launches=[]), file="empty.json")
    ran = cli("history", *arguments)
    assert (ran.code, said in ran.err, FOLDER.exists()) == (2, True, False), ran.err


def test_a_name_stays_text_in_the_list(cli, record):
    ran = record(1, results(case(name := "::error::\x1b[2Jx\n##[group]")))
    assert ran.out.startswith(": :error::x ## [group] on ")
    listed = cli("history", "--format=json")
    assert ("##[" in listed.out, listed.json[0]["case"]) == (False, name)


def test_ten_small_slowdowns_reach_the_comment_of_their_suite_alone(record, hub, pr, job):
    for number in range(1, 11):
        launch = {"head": [0.1 * 1.02**number], "base": [0.1 * 1.02 ** (number - 1)]}
        measured = results(case("@all", [launch] * 5), base_commit=sha(number - 1))
        ran = record(number, measured, options=["--suite=a100"])
    assert f"drift +21.9% since {sha(1)[:7]}" in ran.out
    hub.contents[BRANCH, summary_path("a100")] = (FOLDER / summary_path("a100")).read_bytes()
    for suite in ("a100", ""):
        job("pull_request", events.pull_request(pr), "publish", results(), f"--suite={suite}")
    lines = [[line for line in each.body.splitlines() if "drifted" in line] for each in pr.comments]
    assert sum(map(len, lines)) == 1
    assert "`@all` takes +21.9% over its last 10 commits on GeForce GTX 1080." in lines[0][0]


@pytest.mark.parametrize(
    ("label", "usage", "lost"),
    [
        ("Peak memory", lambda n: {"resident_bytes": round(1e9 * 1.08**n)}, 1.08**12 - 1),
        ("Import time", lambda n: {"import_seconds": 1.08**n}, 1.08**12 - 1),
        ("Import time", lambda n: {"import_seconds": 0.01 * 1.08**n}, None),
        ("The growth of", lambda n: {"growth": {get_args(MemoryStore)[0]: 500 * n}}, 6000),
        (
            "The workload's rate",
            lambda n: {"numbers": {"rate": {"value": 0.98**n, "unit": "", "better": "higher"}}},
            1 - 0.98**12,
        ),
    ],
    ids=["memory", "import", "under the floor", "growth", "higher is better"],
)
def test_twelve_small_rises_of_another_metric_reach_the_comment(record, label, usage, lost):
    for n in range(1, 13):
        used = {"head": [usage(n)] * 5, "base": [usage(n - 1)] * 5}
        ran = record(
            n,
            results(slower(0) | {"usage": used}, base_commit=sha(n - 1)),
            options=["--dashboard=d.html"] * (n == 12),
        )
    found = Summary.model_validate_json((FOLDER / summary_path("")).read_text()).drifted
    assert [each.change for each in found] == pytest.approx([lost] if lost else [], rel=0.01)
    assert [label in text for text in (notices.drift(found), ran.out)] == [bool(lost), True]


@pytest.mark.parametrize(
    ("name", "commit", "said"),
    [
        ("step", sha(2)[:7].upper(), ""),
        ("*", sha(2), ""),
        ("stop", sha(2), "no case 'stop'"),
        ("step", "abcdef0", "no commit"),
    ],
)
def test_an_accepted_slowdown_leaves_the_comment_and_the_warning_and_a_typo_is_named(
    record, name, commit, said
):
    Path("own.toml").write_text(f'[history.accept]\n"{name}" = "{commit}"')
    for number, change in enumerate([0, 0.2, 0], 1):
        ran = record(number, results(slower(change)), options=["--config=own.toml", "--dashboard=index.html"])
    found = Summary.model_validate_json((FOLDER / summary_path("")).read_text()).drifted
    assert (bool(found), "worse now" in Path("index.html").read_text(), said in ran.err) == (
        bool(said),
        bool(said),
        True,
    )


def test_other_commands_do_not_import_the_search_for_shifts():
    code = "import sys; from bot.cli import measuring, publishing; print('bot.history.fit' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"


@pytest.fixture
def remote(hub, monkeypatch):
    """The job's own repository leads here."""
    Path("gitconfig").write_text(f'[url "{bare_repository()}"]\ninsteadOf = {hub.html_url}.git\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(Path("gitconfig").absolute()))
    return "remote.git"


def upload(run, *cases, shard="1/1"):
    content = Path(results(*cases)).read_bytes()
    run.hub.add_artifact(run, results_name("", shard, 1), {"results.json": content})


@pytest.mark.parametrize("measured_in", ["push", "the triggering run", "workflow_run"])
def test_a_push_is_recorded_from_artifacts_and_plotted_with_links(hub, job, remote, measured_in):
    commit = hub.branches["master"]
    pushed, own = hub.add_run(event="push"), hub.add_run(name="History", event="workflow_run")
    hub.branches["master"] = hub.commit([commit])
    for shard in ("1/2", "2/2"):
        upload(pushed if measured_in == "the triggering run" else own, case(shard), shard=shard)
    event = ("push", events.push(hub, commit))
    if measured_in != "push":
        event = ("workflow_run", events.workflow_run(pushed))
    ran = job(*event, "history", "--remote", "--record", "--dashboard=site/index.html", GITHUB_RUN_ID=own.id)
    assert ran.code == 0, ran.err
    dated = [(entry["commit"], entry["date"]) for entry in stored(remote)]
    assert dated == [(commit, hub.commits[commit].created_at)] * 2
    assert json.loads(git("-C", remote, "show", f"{BRANCH}:{summary_path('')}"))["drifted"] == []
    assert f"{hub.html_url}/commit/" in Path("site/index.html").read_text()


def _run_on_master(hub, pr, event):
    """As bad as it gets: the branch has the default one's name, and its very commit."""
    run = hub.add_run(pr, event=event, head_sha=hub.branches["master"])
    run.head_branch = "master"
    return "workflow_run", events.workflow_run(run)


NOT_PUSHES = {
    "pull_request": lambda hub, pr: ("pull_request", events.pull_request(pr)),
    "pull_request_target": lambda hub, pr: ("pull_request_target", events.pull_request(pr)),
    "merge_group": lambda hub, pr: ("merge_group", events.merge_group(hub, pr.merge_sha, pr.base_sha)),
    "dispatch": lambda hub, pr: ("workflow_dispatch", events.workflow_dispatch(hub, {"pr": "7"})),
    "another branch": lambda hub, pr: ("push", events.push(hub, pr.head_sha) | {"ref": "refs/heads/change"}),
    "a tag": lambda hub, pr: ("push", events.push(hub, pr.head_sha) | {"ref": "refs/tags/master"}),
    "run of a tag": lambda hub, pr: (
        "workflow_run",
        events.workflow_run(hub.add_run(event="push", head_sha=pr.head_sha)),
    ),
    "push to a fork": lambda hub, pr: _run_on_master(hub, hub.add_pull(8, fork=True), "push"),
} | {
    f"run of {event}": lambda hub, pr, event=event: _run_on_master(hub, pr, event)
    for event in ("pull_request", "pull_request_target", "merge_group", "workflow_dispatch", "workflow_run")
}


@pytest.mark.parametrize("name", NOT_PUSHES)
def test_only_a_push_to_the_default_branch_may_record(hub, pr, job, remote, name):
    for place in (["--remote"], [f"--remote={remote}"], []):
        named = [f"--commit={hub.branches['master']}", "--date=2024-01-01"]
        ran = job(*NOT_PUSHES[name](hub, pr), "history", *place, "--record", results(), *named)
        assert (ran.code, "Nothing is recorded" in ran.err) == (2, True)
    assert (stored(remote), FOLDER.exists()) == ([], False)


def test_git_sends_the_jobs_token_and_an_error_does_not_show_it(hub, job, monkeypatch):
    seen = []

    class Refuses(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path.partition("?")[0], self.headers["Authorization"]))
            self.send_error(403)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server(("127.0.0.1", 0), Refuses) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_address[1]}"
        event = events.push(hub, hub.branches["master"])
        ran = job("push", event, "history", "--remote", GITHUB_SERVER_URL=address, GITHUB_TOKEN="abc")
        server.shutdown()
    assert seen == [("/example/oneflow.git/info/refs", "Basic eC1hY2Nlc3MtdG9rZW46YWJj")]
    assert (ran.code, "eC1h" in ran.err) == (2, False)


def test_a_summary_as_the_release_stored_it_reaches_the_comment():
    stored = '{"format":1,"drifted":[{"case":"step","machine":"T4","change":0.2,"commits":9}]}'
    line = notices.drift(Summary.model_validate_json(stored).drifted)
    assert "step takes +20.0% over its last 9 commits on T4." in line

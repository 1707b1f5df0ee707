"""Git ranges, and the command that a step in the history gives."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from bot.bisect.line import first_parents, line_of
from bot.cli.arguments import build_parser
from bot.errors import InputError
from bot.render.bisect import BisectCommands, Narrator
from bot.render.history import render_history, render_history_json
from bot.render.html.dashboard import render_dashboard
from tests.render.html import histories
from tests.render.html.markup import Page
from tests.support.files import case, results


def git(*arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *settings, *arguments], text=True).strip()


def commit(name, subject=None):
    git("commit", "--quiet", "--allow-empty", f"--message={subject or name}")
    git("tag", name)


@pytest.fixture
def repository():
    """main is a, b, merge, c. The merge brings in x and y, which branch off a."""
    git("init", "--quiet", "--initial-branch=main")
    commit("a")
    git("switch", "--quiet", "--create", "side")
    commit("x")
    commit("y")
    git("switch", "--quiet", "main")
    commit("b")
    git("merge", "--quiet", "--no-ff", "--message=merge", "side")
    commit("c")


@pytest.mark.parametrize(
    ("typed", "subjects"),
    [
        ("git:a..main", "a b merge c"),
        ("git:a..", "a b merge c"),
        ("git:x..c", "x y merge c"),
        ("git:HEAD~1..HEAD", "merge c"),
        ("git:a git:y git:main", "a y c"),
    ],
)
def test_a_range_follows_first_parents_where_they_lead_to_its_start(repository, typed, subjects):
    line = line_of(typed.split())
    assert [each.subject for each in line] == subjects.split()
    assert line[-1].build == f"git:{git('rev-parse', 'main')}"


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("git:c..a", "not an ancestor"),
        ("git:y..b", "not an ancestor"),
        ("git:c..", "the same commit"),
        ("git:a...c", "two dots"),
        ("git:nowhere..c", "no revision 'nowhere'"),
        ("git:--all..c", "no revision '--all'"),
        ("git:^a..c", "not one commit"),
        ("git:a git:nowhere git:c", "no revision 'nowhere'"),
        ("git: git:c", "no revision ''"),
    ],
)
def test_a_wrong_range_says_why(repository, typed, said):
    with pytest.raises(InputError, match=said):
        line_of(typed.split())


def test_a_shallow_clone_is_told_to_fetch(repository, monkeypatch):
    git("clone", "--quiet", "--depth=1", "--no-single-branch", Path.cwd().as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    for typed in ("git:HEAD~2..", "git:origin/side.."):
        with pytest.raises(InputError, match="git fetch --unshallow"):
            line_of([typed])


def test_a_subject_is_one_line_of_text(repository):
    commit("d", "\x1b[2J::error::Süß ##[x]\rmore\n\nbody")
    assert Narrator(line_of(["git:c..d"])).name(1) == f"{git('rev-parse', 'd')} ::error::Süß ## [x] more"


def words_of(command):
    return subprocess.check_output(["bash", "-c", f"printf '%s\\0' {command}"], text=True).split("\0")[:-1]


@pytest.mark.parametrize("name", ["plain", "-t.py::test[a  b]", "it's $(x) <b>`y`"])
def test_a_step_gives_the_command_in_every_form(name):
    history, commands = (
        [histories.series(name, steps=[(20, 0.2), (40, -0.3)])],
        BisectCommands(Path("a b.toml")),
    )
    slower, faster = json.loads(render_history_json(history, commands))[0]["steps"]
    parsed = build_parser().parse_args(words_of(slower["bisect"])[1:])
    assert parsed.builds == [f"git:{histories.commit(19)[:12]}..{histories.commit(20)[:12]}"]
    assert (parsed.case, parsed.config, faster["bisect"]) == ([name], Path("a b.toml"), None)
    listed = [line.strip() for line in render_history(history, commands).splitlines() if "bisect" in line]
    assert listed == [slower["bisect"]]
    assert slower["bisect"] in Page(render_dashboard(history, None, (), commands)).text


def test_a_test_that_the_config_does_not_name_brings_its_file():
    name = "bench/test_a.py::test_b[1]"
    history = [replace(histories.series(steps=[(20, 0.2)]), case=name)]
    command = render_history(history, BisectCommands(loose_tests={name})).splitlines()[2]
    assert words_of(command)[3:] == [f"--case={name}", "--pytest=bench/test_a.py"]


def test_what_cannot_be_printed_reaches_the_command_as_it_is():
    history = [replace(histories.series(steps=[(20, 0.2)]), case="a\n\x1b[")]
    command = render_history(history, BisectCommands(Path("c\td"))).splitlines()[2]
    assert command.isprintable()
    assert words_of(command)[3:] == ["--case=a\n\x1b[", "--config=c\td"]


def test_history_gives_a_command_only_where_there_are_commits_to_search(cli):
    git("init", "--quiet")
    base = None
    for push in range(16):
        slowdown = 1.1 if push in (4, 12) else 1
        for number in range(3 if push == 12 else 1):
            commit(f"p{push}-{number}")
        level = 0.1 * 1.1 ** ((push >= 4) + (push >= 12))
        launches = [{"head": [level * (1 + n / 1000)], "base": [level / slowdown]} for n in range(5)]
        ran = cli("history", "--record", results(case(launches=launches), base_commit=base))
        base = git("rev-parse", "HEAD")
    old, new = (git("rev-parse", tag)[:12] for tag in ("p11-0", "p12-2"))
    assert ran.out.count("  step ") == 2
    assert [line.strip() for line in ran.out.splitlines() if "bisect" in line] == [
        f"speed-stats bisect git:{old}..{new} --case=step"
    ]


def test_outside_a_repository_no_parent_is_known():
    assert first_parents(["a" * 40]) == {}

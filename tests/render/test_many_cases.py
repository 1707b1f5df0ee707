"""A report of 200 pytest benchmarks can be read at a glance."""

import re

import pytest

from bot.render.comment.template import render_comment
from tests.render.html.markup import Page
from tests.render.html.outcomes import outcome, source
from tests.render.test_comment import html
from tests.support.files import case, results


def name(number):
    return f"benchmarks/test_serialization.py::TestSerialization::test_dump[size{number}]"


def timed(number, head=0.1, count=3, **more):
    return case(name(number), [{"head": [head] * 5, "base": [0.1] * 5}] * count, **more)


def noisy(number):
    heads = [0.08, 0.11, 0.15, 0.09, 0.12, 0.07][: 3 + number % 4]
    health = [{"at": 1, "steal": 0.5}] * len(heads)
    return case(name(number), [{"head": [each], "base": [0.1]} for each in heads], health=health)


def crashed(number):
    return case(name(number), [], failures={"head": {"cause": "killed by SIGSEGV"}})


def measured(number, **more):
    return case(name(number), [{"head": [0.1]}], **more)


def new(number):
    return measured(number, workload="a.py:build", failures={"base": {"cause": "no", "unsupported": True}})


def in_sight(comment):
    """The HTML of the comment without what is folded."""
    text, folds = html(comment), 1
    while folds:
        text, folds = re.subn("<details>((?!<details>).)*?</details>", "", text, flags=re.DOTALL)
    return text


def numbers(text):
    return [int(each) for each in re.findall(r"\[size(\d+)\]", text)]


def test_only_the_worst_rows_and_explanations_are_in_sight(cli):
    file = results(*(timed(n, 0.11 + n / 5000, count=4) for n in range(190)), *map(timed, range(190, 200)))
    comment, terminal, page = (
        cli("report", file, "--format", form).out for form in ("markdown", "table", "html")
    )
    for text in (in_sight(comment), terminal):
        assert set(numbers(text)) == set(range(170, 190))
        assert text.count("Reproduce:") == 5
    for text in (comment, terminal, Page(page.encode()).text):
        assert "180 more cases: 170 unsure, 10 passed" in text
    assert "Machine and versions</summary>" not in in_sight(comment)
    assert comment.count("<details>") == comment.count("</details>")
    assert (len(set(numbers(comment))), page.count("More explanations")) == (200, 1)
    assert terminal.splitlines()[-1] == terminal.splitlines()[0]


def test_what_got_faster_is_not_buried_among_the_passes(cli):
    file = results(*map(timed, range(199)), timed(199, 0.05, count=20))
    assert numbers(in_sight(cli("report", file).out)) == [199]
    assert numbers(cli("report", file, "--format=table").out) == [199]


@pytest.mark.parametrize("head", [0.1, 0.11])
def test_a_comment_that_is_cut_keeps_what_got_faster(head):
    others = (timed(n, head) for n in range(999))
    comment = render_comment(outcome(source(*others, timed(999, 0.05, count=20))))
    assert (999 in numbers(in_sight(comment)), "do not fit here" in comment) == (True, True)


def test_slowdowns_do_not_hide_a_crash(cli):
    file = results(*(timed(n, 0.15 + n / 1000, count=20) for n in range(25)), crashed(25))
    for text in (in_sight(cli("report", file).out), cli("report", file, "--format=table").out):
        assert set(numbers(text)) >= set(range(5, 26))


def test_a_fold_counts_every_verdict(cli):
    kinds = [
        crashed,
        lambda n: timed(n, 0.15, count=20),
        noisy,
        lambda n: case(name(n), [], skipped="no GPU"),
        timed,
        new,
    ]
    files = (
        results(*(kinds[n // 25](n) for n in range(150))),
        results(*map(measured, range(150, 175)), file="no-base.json"),
    )
    total, parts = re.search(r"<summary>(\d+) more cases: (.*)</summary>", cli("report", *files).out).groups()
    whole = {f"25 {each}" for each in ("unsure", "skipped", "passed", "measured", "new")}
    assert (total, set(parts.split(", "))) == ("135", {"5 failed", "5 had an error", *whole})


def test_figures_are_not_folded_if_they_are_all_there_is(cli):
    assert len(numbers(cli("report", results(*map(measured, range(200))), "--format=table").out)) == 200


def test_one_row_is_not_folded(cli):
    out = cli("report", results(*(case(name(n), [], skipped="no GPU") for n in range(21)))).out
    assert len(set(numbers(in_sight(out)))) == 21


def test_a_terminal_cuts_the_commands_of_a_broken_build_short(cli):
    out = cli("report", results(*map(crashed, range(200))), "--format=table").out
    assert (out.count("speed-stats run"), "The rest differ in --case." in out) == (20, True)


def test_a_terminal_shows_the_first_of_many_passes(cli):
    out = cli("report", results(*map(timed, range(200))), "--format=table").out
    assert (len(numbers(out)), "Left out: 180 more cases." in out) == (20, True)


def test_a_busy_machine_is_blamed_once(cli):
    out = cli("report", results(*map(noisy, range(200)))).out
    assert re.findall(r"to blame: (\d+ of \d+) launches", out) == ["900 of 900"]


@pytest.mark.parametrize(("width", "lines"), [(80, 2), (160, 1)])
def test_a_terminal_breaks_neither_a_name_nor_its_figures(cli, monkeypatch, width, lines):
    monkeypatch.setenv("COLUMNS", str(width))
    out = cli("report", results(timed(1)), "--format=table").out
    row = out.split("─\n")[1].split("\n\n")[0]
    assert row.split() == f"{name(1)} ✔ pass 100.0ms 100.0ms +0.0% (+0.0% to +0.0%)".split()
    assert len(row.splitlines()) == lines


def test_a_narrow_terminal_wraps_the_memory_before_the_change(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    sides = ("head", "base", "reference")
    usage = {side: [{"resident_bytes": 500 << 20}] * 3 for side in sides}
    file = results(case(name(1), [{side: [0.1] * 5 for side in sides}] * 3, usage=usage))
    assert "+0.0% (+0.0% to +0.0%)" in cli("report", file, "--format=table").out


def test_a_package_without_a_framework_has_no_classic_lines(cli):
    plain = {side: {"package": "tidy", "version": "1"} for side in ("head", "base")}
    assert "Classic lines" not in cli("report", results(timed(1), sides=plain)).out
    assert "Classic lines" in cli("report", results(timed(1))).out

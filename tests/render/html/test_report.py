import re
import subprocess
import sys

import pytest

from bot.render.html.report import render_html
from bot.verdict.judged import Attribution
from tests.render.html.markup import Page
from tests.render.html.outcomes import HOSTILE, PHASES, health, hostile, launches, mixed, outcome, source
from tests.support.files import case, results


def page_of(*sources, **more):
    return Page(render_html(outcome(*sources, **more)))


@pytest.mark.parametrize(("slowdown", "code", "words"), [(0, 0, "1 case passed"), (0.2, 1, "1 case failed")])
def test_report_prints_the_page_and_keeps_its_exit_code(cli, slowdown, code, words):
    ran = cli("report", results(case(launches=launches(slowdown))), "--format", "html")
    assert ran.code == code
    assert ran.out.startswith("<!doctype html>")
    assert words in Page(ran.out.encode()).text


def test_the_page_does_not_import_plotlys_object_model():
    command = [sys.executable, "-X", "importtime", "-m", "bot", "report", results(), "--format", "html"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "plotly.js v" in ran.stdout
    assert "graph_objs" not in ran.stderr


def test_failures_come_first_with_their_change_and_cause():
    judged = mixed()
    page = Page(render_html(judged, "gpu"))
    assert "Speed stats: gpu\n" in page.text
    assert [(row[0], row[1].split(":")[0]) for row in page.rows[1:3]] == [
        ("resnet50-b8", "❌ fail"),
        ("crashed", "❌ error"),
    ]
    change = judged.cases[1].change
    assert page.charts["changes"][0]["cases"][0] == {
        "name": "resnet50-b8",
        "verdict": "fail",
        "estimate": change.estimate,
        "low": change.low,
        "high": change.high,
        "tolerance": 0.03,
    }
    assert ["layer BatchNorm2d", "20.3ms", "40.5ms", "81%"] in page.rows
    assert page.charts["profile"][0]["places"][0]["added"] == pytest.approx(20.2)
    for words in ("killed by SIGSEGV", "in conv2d", "needs 2 GPUs", "This case is new", "--case=resnet50-b8"):
        assert words in page.text


@pytest.mark.parametrize(("phases", "spread", "words"), [(PHASES, True, "evenly"), ([], False, "no place")])
def test_a_profile_that_names_no_place_says_so(phases, spread, words):
    judged = mixed()
    judged.cases[1].attribution = Attribution(phases, [], spread)
    page = Page(render_html(judged))
    assert words in page.text
    assert "likeliest" not in page.text
    assert ("profile" in page.charts) == bool(phases)


def test_a_launch_that_lacks_a_side_keeps_its_place():
    page = page_of(source(case(launches=[{"head": [2e-6]}, {"head": [0.11, 0.11, 0.5], "base": [0.1]}])))
    assert page.charts["samples"][0]["sides"] == {"head": [[2], [110e3, 110e3, 500e3]], "base": [[], [100e3]]}
    assert page.rows[-2:] == [["1", "2.00µs", "", ""], ["2", "110.0ms", "100.0ms", "+10.0%"]]


def test_without_a_base_or_health_there_are_only_samples():
    page = page_of(source(case()))
    assert list(page.charts) == ["samples"]
    assert "against base" not in page.text
    assert "Machine health" not in page.text


@pytest.mark.parametrize(
    ("sources", "unreadable", "words"),
    [
        ([source(case(launches=[]), unchanged=True)], [], "build unchanged"),
        ([source(case(launches=[]), missing={"head": {"cause": "cannot be installed"}})], [], "be installed"),
        ([source(case(launches=[], skipped="needs 2 GPUs"))], [], "Skipped: needs 2 GPUs"),
        ([], ["shard 2 is not JSON"], "shard 2 is not JSON"),
    ],
)
def test_with_nothing_to_draw_the_page_leaves_plotly_out(sources, unreadable, words):
    html = render_html(outcome(*sources, unreadable=unreadable))
    assert words in Page(html).text
    assert len(html) < 50_000


def test_disturbed_and_repeated_launches_are_marked():
    page = Page(render_html(mixed()))
    (chart,) = page.charts["health"]
    assert chart["at"] == sorted(chart["at"])
    marked = [pair for pair in zip(chart["at"], chart["states"], strict=True) if pair[1] != "quiet"]
    assert marked == [(64, "repeated"), (84, "disturbed")]
    assert ["resnet50-b8", "64 s", "CPU steal", "repeated"] in page.rows
    assert ["resnet50-b8", "84 s", "GPU throttled by heat", "8, kept"] in page.rows
    assert page.charts["samples"][0]["disturbed"] == [[8, "GPU throttled by heat"]]
    assert [row[0] for row in page.rows if row[-1] == "GPU throttled by heat"] == ["8"]
    assert "2 of 43 (1 dropped and repeated, 1 kept)" in page.text


def test_each_results_file_has_its_own_clock_without_the_cases_that_were_run_again():
    first = source(case("kept", health=health(2)), case("again", health=health(3, 2)))
    second = source(case("again", health=[{"at": 1, "load": 0.5}]), attempt=2)
    charts = page_of(first, second).charts["health"]
    assert [(chart["cases"], chart["at"]) for chart in charts] == [(["kept"] * 2, [4, 8]), (["again"], [1])]
    assert [signal["name"] for signal in charts[1]["signals"]] == ["Load average"]


def test_text_from_the_pull_request_makes_no_markup():
    page = Page(render_html(hostile(), HOSTILE[2]))
    assert [row[0] for row in page.rows[1 : len(HOSTILE) + 1]] == HOSTILE
    assert [each["name"] for each in page.charts["changes"][0]["cases"]] == HOSTILE
    assert not page.tags & {"img", "b"}
    assert all(link.startswith("#case-") for link in page.links)


def test_printing_the_page_in_a_job_gives_the_runner_no_command():
    text = "x\n::error::boom\n##[error]boom\x1b[31m\u202e"
    failures = {"base": {"cause": text, "output": text}}
    html = render_html(outcome(source(case(text, launches(), failures=failures, health=health(1))))).decode()
    assert "boom" in html
    assert not re.search(r"^\s*::|##\[|\x1b\[31m|\u202e", html, re.MULTILINE)


def test_a_long_suite_is_split_into_charts_and_loses_no_case():
    page = page_of(source(*(case(f"case {n}", launches(count=1)) for n in range(60))))
    assert [len(chart["cases"]) for chart in page.charts["changes"]] == [25, 25, 10]
    assert len(page.charts["samples"]) == 60

"""What failed, by how much and against which limit, in the first lines of every form."""

import re

import pytest

from bot.metrics.table import METRICS
from bot.render.amounts import time
from bot.render.comment.template import MAX_BYTES, render_comment
from tests.render.html.markup import Page
from tests.render.html.outcomes import outcome, source
from tests.render.test_comment import html
from tests.support.files import case, case_table, config, results

LAUNCHES = 40


def timed(name="step", head=0.1, base=0.1, count=LAUNCHES, **more):
    return case(name, [{"head": [head] * 5, "base": [base] * 5}] * count, **more)


def using(head, base):
    return timed(usage={"head": [head] * LAUNCHES, "base": [base] * LAUNCHES})


def number(value):
    return {"numbers": {"rate": {"value": value, "better": "higher"}}}


WORSE = {
    "tolerance": (timed(head=0.11), "time +10.0%, limit +3%"),
    "growth_tolerance": (
        using({"growth": {"GPU memory": 20e3}}, {"growth": {}}),
        "growth of GPU memory +20 kB a step, limit +1 kB a step",
    ),
    "memory_tolerance": (using({"gpu_bytes": 5e9}, {"gpu_bytes": 4e9}), "peak memory +25.0%, limit +10%"),
    "late_tolerance": (
        using({"growth": {}}, {"growth": {}})
        | {"launches": [{"head": [0.1] * 16 + [0.11] * 4, "base": [0.1] * 20}] * LAUNCHES},
        "time of a long run's last steps +10.0%, limit +5%",
    ),
    "import_tolerance": (
        using({"import_seconds": 3}, {"import_seconds": 2}),
        "import time +50.0%, limit +15%",
    ),
    "first_step_tolerance": (
        using({"first_seconds": 3}, {"first_seconds": 2}),
        "first step +50.0%, limit +15%",
    ),
    "crash_tolerance": (
        timed(crashes=[{"head": {"cause": "killed"}}] * LAUNCHES),
        "share of launches that crash +50%, limit +10%",
    ),
    "number_tolerance": (using(number(80), number(100)), "workload's rate 25.0% higher on base, limit 3%"),
}


def first_rows(cli, file):
    """The first case in the comment, the terminal and the page, as plain text."""
    return (
        cli("report", file).out.splitlines()[4].replace("**", ""),
        cli("report", file, "--format=table").out.splitlines()[1],
        " ".join(Page(cli("report", file, "--format=html").out.encode()).rows[1]),
    )


@pytest.mark.parametrize("key", [metric.key for metric in METRICS])
def test_a_failed_row_gives_the_figure_and_its_limit(cli, key):
    worse, words = WORSE[key]
    for row in first_rows(cli, results(timed("fine"), worse)):
        assert "❌ fail" in row
        assert words in row


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ('max_time = "90ms"', "time 100.0ms, limit 90ms"),
        ("min_relative_speed = 1.5", "relative speed 1.20, minimum 1.5"),
    ],
)
def test_a_missed_threshold_is_in_the_row(cli, limit, words):
    config(case_table(extra=limit))
    assert all(words in row for row in first_rows(cli, results()))


@pytest.mark.parametrize(
    ("limit", "seconds", "words"),
    [
        ("1ms", 6.7e-6, "| ✔️ 6.70µs | 6.70µs |"),
        ("500us", 123.4e-6, "| ✔️ 123.4µs | 123.4µs |"),
        ("20s", 0.1, "| ✔️ 100.0ms | 100.0ms |"),
        ("500us", 0.2079, "**time 207.9ms**, limit 500µs | ❌ 207.9ms |"),
        ("5ms", 5.04e-3, "| ✔️ 5.0ms | 5.04ms |"),
    ],
)
def test_a_limit_does_not_force_its_unit_or_digits_on_heads_time(cli, limit, seconds, words):
    config(case_table(extra=f'max_time = "{limit}"'))
    assert words in cli("report", results(timed(head=seconds, base=seconds))).out


@pytest.mark.parametrize("width", [80, 100, 160])
def test_a_long_name_breaks_no_figure_in_the_terminal(cli, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    launches = [{"head": [head], "base": [0.1672], "reference": [0.1]} for head in (0.15, 0.2, 0.25)]
    usage = {side: [{"resident_bytes": 1 << 30}] * 3 for side in launches[0]}
    file = results(case("a-long-name-" * 4, launches, usage=usage))
    row = next(line for line in cli("report", file).out.splitlines() if "200.0ms |" in line)
    figures = set(" ".join(row.split("|")[3:]).split())
    out = cli("report", file, "--format=table").out
    assert {"unsure", "167.2ms", *figures} <= set(out.split("─")[-1].split())
    assert max(map(len, out.splitlines())) <= width


def test_a_doubt_shows_its_miss_only_if_that_is_likely(cli):
    noisy = case("noisy", [{"head": [each], "base": [0.1]} for each in (0.08, 0.11, 0.15)])
    out = cli("report", results(noisy, timed("likely", 0.11, count=4))).out.splitlines()
    assert out[4].startswith("| likely | ⚠️ unsure: **time +10.0%**, limit +3% |")
    assert out[5].startswith("| noisy | ⚠️ unsure |")


def test_only_the_figure_that_failed_is_marked_and_base_is_shown(cli):
    row = first_rows(cli, results(WORSE["memory_tolerance"][0]))[0]
    assert row.endswith("| 100.0ms | 100.0ms | +0.0% (+0.0% to +0.0%) | ❌ 4768 / 3815 GPU |")


def test_of_130_cases_the_worst_come_first_and_the_passes_are_folded(cli):
    passes = [timed(f"fine-{n}", count=3) for n in range(128)]
    file = results(*passes, timed("bad", 0.11), timed("worst", 0.15))
    out = cli("report", file).out
    seen = re.sub("<details>.*?</details>", "", html(out), flags=re.DOTALL)
    assert re.findall(r"<tr>\n<td[^>]*>([^<]*)", seen) == ["worst", "bad"]
    assert "<summary>128 cases that passed" in out
    assert out.count("| fine-") == 128
    assert out.count("+ is slower") == 1
    assert "Left out: 128 cases that passed." in cli("report", file, "--format=table").out


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(6.7e-6, "6.70µs"), (3.5e-7, "350.0ns"), (9.9999e-4, "1.00ms"), (0.1284, "128.4ms"), (61.2, "61.2s")],
)
def test_a_time_has_a_unit_that_suits_it(seconds, shown):
    assert time(seconds) == shown


def test_a_tiny_ratio_keeps_its_digits(cli):
    assert (
        "| 1.00ms | 4.00µs | 0.0040 |"
        in cli("report", results(case("a", [{"head": [1e-3], "reference": [4e-6]}]))).out
    )


def crashed(name, output):
    return case(name, [], failures={"head": {"cause": "killed by SIGSEGV", "output": output}})


@pytest.mark.parametrize("form", ["markdown", "table", "html"])
def test_crashes_keep_their_own_output_and_command(cli, form):
    file = results(crashed("a", "in my_conv"), crashed("b", "in my_pool"), crashed("c", "in my_pool"))
    out = cli("report", file, "--format", form).out
    for words in ("in my_conv", "in my_pool", "--case=a", "--case=b", "--case=c"):
        assert out.count(words) == 1


def test_a_long_command_is_whole(cli):
    assert (
        f"--case={'b' * 200} --case={'a' * 200}\n"
        in cli("report", results(timed("a" * 200, 0.2, after=["b" * 200]))).out
    )


@pytest.mark.parametrize(("count", "alike", "rows"), [(19, False, 19), (1300, False, 200), (1300, True, 200)])
def test_many_crashes_fit_a_comment_and_keep_their_rows(count, alike, rows):
    cases = [crashed(f"case-{n}", "x" * 5000 + str(alike or n)) for n in range(count)]
    text = render_comment(outcome(source(*cases)))
    assert len(text.encode()) <= MAX_BYTES
    assert text.count("| ❌ error") >= rows
    assert "--case=case-0\n" in text


def test_classic_lines_name_the_case_of_an_own_workload(cli):
    out = cli(
        "report", results(*(case(name, workload="ops.py:build", params={}) for name in ("add", "mul")))
    ).out
    assert "OneFlow add time: 100.0ms" in out
    assert "PyTorch mul time: 120.0ms" in out


def test_a_head_that_is_slower_throughout_is_not_also_said_to_end_slower(cli):
    long, short = ({"head": [0.12] * steps, "base": [0.1] * steps} for steps in (20, 5))
    usage = {side: [{}] * 30 + [{"growth": {}}] * 4 for side in long}
    out = cli("report", results(case(launches=[short] * 30 + [long] * 4, usage=usage))).out
    assert ("Time against base is +20.0%" in out, "last steps" in out) == (True, False)

import re
from html import unescape
from pathlib import Path

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from bot.config.schema import Config, load_config
from bot.model.results import load_results
from bot.render.comment.template import render_comment
from bot.render.places import where
from bot.verdict.judge import judge
from bot.verdict.judged import Attribution, Place
from tests.support.files import ROOT, case, case_table, config, results

CLASSIC = (ROOT / "tests/data/classic-2022-04.txt").read_text()
EXAMPLE = ROOT / "examples/oneflow/speed-stats.toml"
HOSTILE = [
    "@maintainer #26 GH-26",
    "www.example.com",
    "a | b \\| c",
    "`` ` </details><img src=x>",
    "[link](https://example.com)",
    "x " + "`" * 80 + "@all <img src=x>",
    "x\n" + "`" * 260 + "\n@all <img src=x>",
    "x\n\n```\n# title\n::error::boom\n  ::stop-commands::x\r##[error]boom\x1b[31m\u202e",
    "#\x00#[error]boom",
]


def html(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)


def outside_code(page):
    return re.sub(r"<pre.*?</pre>|<code>.*?</code>", "", page, flags=re.DOTALL)


def classic_results():
    """One launch whose samples add up to the totals in the classic comment."""
    totals = iter(re.findall(r"\(= ([\d.]+)(m?s) / (\d+),", CLASSIC))

    def samples():
        total, unit, count = next(totals)
        return [float(total) / (1000 if unit == "ms" else 1) / int(count)] * int(count)

    cases = [
        case(
            each.name,
            [{"head": samples(), "reference": samples()}],
            workload=each.workload,
            params=each.params,
        )
        for each in load_config(EXAMPLE).cases
    ]
    return results(*cases)


def test_the_classic_lines_match_to_the_character(cli):
    ran = cli("report", classic_results(), "--config", EXAMPLE)
    assert f"```text\n{CLASSIC.rstrip()}\n```" in ran.out
    assert ran.code == 1


def test_failures_come_first_with_their_threshold(cli):
    lines = cli("report", classic_results(), "--config", EXAMPLE).out.splitlines()
    assert lines[0] == "Speed stats: ❌ 2 of 13 cases failed."
    assert [line.split(" | ")[0] for line in lines[4:6]] == ["| resnet50-b1", "| resnet50-ddp-b16"]
    assert "Relative speed 0.86 is under the minimum of 0.95." in lines
    assert "140.4ms is over the limit of 136.3ms." in lines


def test_ddp_and_forward_only_cases_are_labelled(cli):
    params = {"input_shape": [1, 3, 8, 8], "world_size": 2, "backward": False}
    assert "backward is disabled, ddp, world size=2)" in cli("report", results(case(params=params))).out


def test_a_cpu_run_says_cpu(cli):
    out = cli("report", results(machine={"device": "cpu"})).out
    assert "CPU" in out.splitlines()[0]
    assert "GPU" not in out


def test_memory_that_nvml_did_not_show_is_unknown_not_zero(cli):
    usage = {"head": [{"gpu_bytes": 0}], "reference": [{"gpu_bytes": 3 << 30}]}
    assert "| unknown / 3072 GPU |" in cli("report", results(case(usage=usage))).out


def test_the_terminal_table_fits_80_columns(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    out = cli("report", classic_results(), "--config", EXAMPLE, "--format", "table").out
    assert re.search(r"resnet50-b1 +❌ fail +41.0ms +35.4ms +❌ 0.86", out)
    # A command stays on one line, so that it can be pasted.
    assert max(len(line) for line in out.splitlines() if not line.startswith("  speed-stats run")) <= 80


def slower(profile):
    return results(case(launches=[{"head": [0.2], "base": [0.1]}] * 5, profile=profile))


def profile_naming(name):
    frames = [{"kind": "layer", "name": name[:80]}, {"kind": "layer", "name": "Other"}]
    turns = {"head": [[150_000_000, 50_000_000]] * 12, "base": [[50_000_000] * 2] * 12}
    return {"calls": {"frames": frames, "launches": [turns]}}


@pytest.mark.parametrize(
    ("form", "line"),
    [
        ("markdown", "| layer Conv2d | 50.0ms | 150.0ms | 100% |"),
        ("table", "100% of the slowdown is in layer Conv2d: 50.0ms to 150.0ms"),
    ],
)
def test_a_slower_case_says_where_the_time_went(cli, form, line):
    assert line in cli("report", slower(profile_naming("Conv2d")), "--format", form).out


def test_a_profile_that_came_to_nothing_is_said_to_be_missing(cli):
    out = cli("report", slower({})).out
    assert "There is no profile: the budget was spent" in out
    assert "no place" not in out


@pytest.mark.parametrize("text", HOSTILE)
def test_the_name_of_a_place_stays_text(cli, text):
    page, plain = (html(cli("report", slower(profile_naming(name))).out) for name in (text, "plain"))
    assert re.findall(r"</?\w+", outside_code(page)) == re.findall(r"</?\w+", outside_code(plain))
    assert not re.search(r"@|#\d|GH-|www", outside_code(page))


def hostile_results(text):
    failure, name = {"cause": text, "output": text}, text[:200]
    return results(
        case(name, workload=name, params={"input_shape": text}, failures={"head": failure}),
        case("skipped", [], skipped=text),
        machine={"device": "cuda", "gpu_name": name, "driver": name},
        sides={"head": {"framework": name, "version": name, "commit": name}},
    )


@pytest.mark.parametrize("text", HOSTILE)
def test_text_from_the_results_stays_text_in_the_comment(cli, text):
    page = html(cli("report", hostile_results(text)).out)
    plain = html(cli("report", hostile_results("plain")).out)

    def tags(page):
        return re.findall(r"</?\w+", outside_code(page))

    assert tags(page) == tags(plain)
    assert not re.search(r"@|#\d|GH-|www", outside_code(page))
    assert text.split()[0].replace("#\x00#[", "## [") in unescape(page)


@pytest.mark.parametrize("form", ["markdown", "table", "json"])
@pytest.mark.parametrize("text", HOSTILE[-2:])
def test_no_format_prints_a_workflow_command_or_a_control_character(cli, form, text):
    out = cli("report", hostile_results(text), "--format", form).out
    assert not re.search(r"^\s*::|##\[|[\x00\x1b\r\u202e]", out, re.MULTILINE)


def test_2000_cases_fit_a_comment_and_still_show_the_failures():
    cases = [case(f"case-{index}") for index in range(2000)]
    for index in range(1950, 2000):
        cases[index]["failures"] = {"head": {"cause": f"crash {index}", "output": "é" * 9000}}
    text = render_comment(judge([load_results(Path(results(*cases)))], [], Config()))
    assert len(text.encode()) <= 57_000
    assert all(f"| case-{index} | ❌ error" in text for index in range(1950, 2000))
    assert "more cases do not fit" in text


def override(template):
    config('[comment]\ntemplate = "own.j2"', case_table("a_b")).with_name("own.j2").write_text(template)
    return results(case("a_b"))


def test_a_repository_can_override_blocks(cli):
    file = override(
        '{% extends "comment.md.j2" %}{% block classic %}{% endblock %}\n'
        "{% block table %}{{ super() }}First: {{ report.rows[0].name }}\n{% endblock %}"
    )
    out = cli("report", file).out
    assert out.startswith("Speed stats:")
    assert "\n| `a_b` | measured |" in out
    assert "First: `a_b`" in out
    assert "Classic" not in out


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("report.headings | join(', ')", "Head, Reference, Relative speed"),
        ("report.headings[0] | upper ~ ':'", "HEAD:"),
        ("report.rows[0].name | code | upper", "`A_B`"),
        ("report.rows[0].name | upper", "`A_B`"),
        ("verdict if suite", ""),
    ],
)
def test_a_template_may_work_on_a_value_before_printing_it(cli, expression, shown):
    assert cli("report", override(f"Is {{{{ {expression} }}}}.")).out == f"Is {shown}.\n"


@pytest.mark.parametrize(
    ("template", "why"),
    [
        ("{{ report.__class__.__mro__ }}", "unsafe"),
        ("{% if %}", "line 1"),
        ("{{ typo }}", "typo"),
        (" ", "nothing"),
    ],
)
def test_a_broken_or_prying_template_is_refused(cli, template, why):
    ran = cli("report", override(template))
    assert (ran.code, "own.j2" in ran.err, why in ran.err) == (2, True, True)


def test_the_command_that_reproduces_a_failure_names_a_config_only_if_it_must(cli):
    usual = config(case_table(extra='max_time = "1ms"'))
    assert 'head}" --case=step\n' in cli("report", results(), "--config", usual.absolute()).out
    usual.rename("a b.toml")
    assert " --config='a b.toml' --case=step\n" in cli("report", results(), "--config=a b.toml").out


@pytest.mark.parametrize(
    ("added", "said"),
    [
        ((12.34e-3, -1.3e-6), ["+12.3ms", "+0.0ms"]),
        ((-4e-6, 25e-6), ["-4.0µs", "+25.0µs"]),
        ((2e-3, -12e-3), []),
    ],
)
def test_phases_are_printed_like_the_largest_unless_they_show_no_slowdown(added, said):
    phases = [Place("phase", str(each), 0.1, 0.1 + each, 0) for each in added]
    assert [change for _, change in where(Attribution(phases, [], spread=False)).phases] == said


def test_the_relative_speed_rests_on_the_launches_that_had_the_reference(cli):
    ran = cli("report", results(case(launches=[{"head": [0.1], "reference": [0.12]}, {"head": [0.3]}])))
    assert "Relative speed: 1.20 (= 120.0ms / 100.0ms)" in ran.out


@pytest.mark.parametrize(
    ("limit", "said"), [("1s", "the run was cut off before 1 of 2 cases"), ("1ms", "2 of 2 cases failed")]
)
def test_a_run_that_was_cut_off_says_so_unless_a_case_failed_by_then(cli, limit, said):
    config(case_table(extra=f'max_time = "{limit}"'), case_table("late"))
    ran = cli("report", results(case(launches=[{"head": [0.1]}] * 5), case("late", []), finished=False))
    assert (ran.code, ran.out.splitlines()[0]) == (1, f"Speed stats: ❌ {said}.")


def test_reproducing_installs_no_reference_that_the_run_did_without(cli):
    config(case_table(extra='max_time = "1ms"'))
    assert " --reference=none --case" in cli("report", results(case(launches=[{"head": [1]}]))).out


def test_a_short_name_leaves_the_terminals_heading_whole(cli):
    assert "Case" in cli("report", results(case("b")), "--format=table").out


@pytest.mark.parametrize(("python", "noted"), [("3.7.3", False), ("3.10.13", True)])
def test_another_python_on_base_is_pointed_out(cli, python, noted):
    sides = {
        side: {"framework": "oneflow", "version": "1.0", "python": version}
        for side, version in {"head": "3.7.16", "base": python}.items()
    }
    ran = cli("report", results(case(launches=[{"head": [1], "base": [1]}]), sides=sides))
    assert ("different Pythons" in ran.out) == noted

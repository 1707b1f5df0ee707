"""Head against base, from a results file to the report, on recorded noise."""

import re
from pathlib import Path

import pytest

from benchmarks.recordings import RECORDINGS, load
from bot.config.schema import Config, load_config
from bot.config.suite import suite_size
from bot.model.results import load_results
from bot.verdict.calibration import calibrate_cases
from tests.support.files import case, case_table, config, results

CALM = load(RECORDINGS / "calm.jsonl")


def slowed(factor, count=12, name="step", noise=CALM, **more):
    launches = [{"head": [step * factor for step in head], "base": base} for head, base in noise[:count]]
    return case(name, launches, **more)


@pytest.mark.parametrize(
    ("factor", "count", "verdict"), [(1, 12, "pass"), (1.08, 12, "fail"), (10, 5, "fail"), (10, 4, "unsure")]
)
def test_the_verdict_and_its_interval(cli, factor, count, verdict):
    ran = cli("report", results(slowed(factor, count)), "--format=json")
    assert (ran.code, ran.json["verdict"]) == (int(verdict == "fail"), verdict)
    change = ran.json["cases"][0]["change"]
    assert change["estimate"] == pytest.approx(factor - 1, abs=0.02 * factor)
    assert count < 5 or change["low"] < factor - 1 < change["high"]


def test_the_comment_gives_the_change_the_tolerance_and_what_is_faster(cli):
    out = cli("report", results(slowed(0.8, name="quick"), slowed(1.1))).out
    assert out.startswith("Speed stats: ❌ 1 of 2 cases failed, 1 faster than base.")
    assert re.search(
        r"\| step \| ❌ fail: [^|]+ \| [\d.]+ms \| [\d.]+ms \| ❌ \+9\.\d% \(\+\d\.\d% to \+1\d\.\d%\) \|",
        out,
    )
    assert re.search(r"\| quick .* -20\.\d% \(.*\) faster \|", out)
    assert "over the tolerance of 3%." in out


def test_a_failure_by_a_hair_prints_the_hair(cli):
    out = cli("report", results(slowed(1.0302, noise=[([1.0], [1.0])] * 5))).out
    assert "is +3.02%, over the tolerance of 3%." in out


def test_tolerance_can_be_set_for_the_gate_and_for_a_case(cli):
    config('[gate]\ntolerance = "20%"', case_table("loose"), case_table("strict", 'tolerance = "0%"'))
    file = results(slowed(1.1, name="loose"), slowed(1.1, name="strict"))
    assert cli("report", file, "--format=json").verdicts == {"loose": "pass", "strict": "fail"}


@pytest.mark.parametrize(
    ("peak", "setting", "verdict"),
    [(1100, "", "pass"), (1200, "", "fail"), (1200, 'memory_tolerance = "25%"', "pass")],
)
def test_peak_memory_has_its_own_tolerance(cli, peak, setting, verdict):
    config(case_table(extra=setting))
    usage = {"head": [{"gpu_bytes": peak << 20}] * 20, "base": [{"gpu_bytes": 1000 << 20}] * 20}
    ran = cli("report", results(slowed(1, 20, usage=usage)), "--format=json")
    assert ran.verdicts == {"step": verdict}
    assert ("Peak memory against base is +20.0%" in ran.out) == (verdict == "fail")


def test_a_shard_shares_the_error_budget_with_the_whole_suite():
    assert suite_size(Config(), ["resnet50-b1"]) == suite_size(Config(), ["resnet50-amp-b16"]) == 19
    assert suite_size(load_config(config(case_table("a"), case_table("b"))), ["a"]) == 2
    assert suite_size(Config(), ["x", "y", "z"]) == 3


def test_a_noisier_runner_catches_less_and_needs_longer():
    settings = load_config(config(case_table("calm"), case_table("noisy")))
    noisy = [
        ([step * (1.04 if index % 2 else 0.96) for step in head], base)
        for index, (head, base) in enumerate(CALM)
    ]
    file = results(slowed(1, name="calm", seconds=120), slowed(1, name="noisy", noise=noisy, seconds=120))
    calm, noisy = calibrate_cases(load_results(Path(file)), settings.cases, settings)
    assert calm.noise < 0.03 < noisy.noise
    assert 0.03 < calm.smallest < 0.05 < noisy.smallest
    assert 50 <= calm.seconds_needed <= 120 < (noisy.seconds_needed or 1e9)

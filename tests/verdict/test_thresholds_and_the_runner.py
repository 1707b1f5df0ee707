"""A threshold fails only on a quiet machine, and on the GPU that it was set for."""

import pytest

from tests.support.files import case, case_table, config, results

SLOW = {"head": [0.15], "reference": [0.1]}


@pytest.mark.parametrize("threshold", ['max_time = "129ms"', "min_relative_speed = 1.0"])
@pytest.mark.parametrize(
    ("quiet", "disturbed", "verdict"),
    [(0, 1, "unsure"), (0, 20, "unsure"), (4, 16, "unsure"), (9, 11, "fail")],
)
def test_only_quiet_launches_count_towards_a_miss(cli, threshold, quiet, disturbed, verdict):
    config(case_table(extra=threshold))
    health = [{"at": 1, "other_gpu_users": 1}] * disturbed + [{"at": 2}] * quiet
    file = results(case(launches=[SLOW] * len(health), health=health))
    assert cli("report", file, "--format=json").verdicts == {"step": verdict}
    said = "but the runner was disturbed (another user of the GPU)" in cli("report", file).out
    assert said == (verdict == "unsure")


@pytest.mark.parametrize(
    ("gpu", "verdict"),
    [("NVIDIA GeForce GTX 1080", "fail"), ("gtx 1080", "fail"), ("GTX 1080 Ti", "measured")],
)
def test_a_threshold_holds_on_the_gpu_that_it_names(cli, gpu, verdict):
    config(case_table(extra=f'max_time = "129ms"\nthreshold_gpu = "{gpu}"'))
    file = results(case(launches=[SLOW]))
    assert cli("report", file, "--format=json").verdicts == {"step": verdict}
    said = f"set for {gpu}, so they were not checked on this runner's GeForce GTX 1080"
    assert (said in cli("report", file).out) == (verdict == "measured")

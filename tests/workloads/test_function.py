"""The user's own workloads, as far as they need no framework."""

import sys
from pathlib import Path

import pytest

from bot.config.schema import load_config
from bot.measure.task import task_of
from tests.support.files import case, config, results

OWN = '[[case]]\nname = "step"\nworkload = "bench/own.py:build"\nparams = { size = 3 }\n'
LACKING = {"cause": "AttributeError: module 'oneflow' has no attribute 'fused'", "unsupported": True}


def write(path):
    Path(path).parent.mkdir(parents=True)
    Path(path).touch()


def own_case(**more):
    return case(launches=[{"head": [0.1]}], workload="bench/own.py:build", params={"size": 3}) | more


@pytest.mark.parametrize("path", ["bench/own.py", ".github/bench/own.py"])
def test_the_file_is_found_from_the_config_or_the_current_folder(path):
    write(path)
    (own,) = load_config(config(OWN)).cases
    task = task_of(own, "cuda", None)
    assert (task.workload, task.device) == (f"{Path(path).absolute()}:build", "cuda")
    assert task.params == {"size": 3, "world_size": 1}


def test_a_missing_file_stops_a_run_at_once_but_not_a_report(cli):
    config(OWN)
    ran = cli("run", "--device=cpu")
    assert (ran.code, f"has no file at {Path('.github/bench/own.py').absolute()} or " in ran.err) == (2, True)
    assert cli("report", results(own_case()), "--format=json").verdicts == {"step": "measured"}


@pytest.mark.parametrize("value", ["nan", "[inf]", "2024-01-01"])
def test_a_parameter_that_results_cannot_hold_is_refused(cli, value):
    config(OWN.replace("3", value))
    ran = cli("report", results(own_case()))
    assert (ran.code, "'size' cannot hold" in ran.err) == (2, True)


def test_list_shows_the_cases_and_measures_nothing(cli):
    lines = cli("run", "--list", "--device=cpu").out.splitlines()
    assert len(lines) == 18
    assert lines[5].split(maxsplit=2) == ["swin-w1", "swin_dataloader", "batch_size = 32, num_workers = 1"]
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("more", "threshold", "verdict"),
    [
        ({"failures": {"base": LACKING}}, "", "new"),
        ({"failures": {"base": LACKING, "reference": LACKING}}, "", "new"),
        ({"failures": {"base": LACKING}}, 'max_time = "10ms"', "fail"),
        ({"failures": {"base": {"cause": "killed by SIGSEGV"}}}, "", "unsure"),
        ({"failures": {"base": LACKING, "head": LACKING}}, "", "error"),
    ],
)
def test_a_case_that_base_lacks_the_operator_for_is_new(cli, more, threshold, verdict):
    config(OWN + threshold)
    assert cli("report", results(own_case(**more)), "--format=json").verdicts == {"step": verdict}


@pytest.mark.parametrize(
    ("failure", "threshold", "verdict"),
    [
        (LACKING, "", "pass"),
        (LACKING, "min_relative_speed = 1", "unsure"),
        ({"cause": "killed by SIGSEGV"}, "", "unsure"),
    ],
)
def test_an_operator_that_only_oneflow_has_is_judged_against_base(cli, failure, threshold, verdict):
    config(OWN + threshold)
    merged = own_case(launches=[{"head": [0.1], "base": [0.1]}] * 5, failures={"reference": failure})
    assert cli("report", results(merged), "--format=json").verdicts == {"step": verdict}


def test_a_new_case_leaves_the_run_a_pass_and_a_built_in_one_is_never_new(cli):
    same = case("same", [{"head": [0.1], "base": [0.1]}] * 5)
    assert (
        "✔️ 1 of 2 cases passed, 1 new"
        in cli("report", results(same, own_case(failures={"base": LACKING}))).out
    )
    assert cli("report", results(case(failures={"base": LACKING})), "--format=json").verdicts == {
        "step": "unsure"
    }


@pytest.mark.parametrize(
    ("head", "base", "said"),
    [
        ([7.1, 7.1], [6.9, 6.9], True),
        ([6.9003, 6.9003], [6.9, 6.9], False),
        ([7.1, 6.8], [6.9, 6.7], False),
        ([0.0], [1e-9], False),
        ([None], [6.9], False),
    ],
)
def test_another_first_loss_is_said_and_blocks_nothing(cli, head, base, said):
    usage = {
        side: [{"first_loss": loss} for loss in losses] for side, losses in (("head", head), ("base", base))
    }
    ran = cli("report", results(case(launches=[{"head": [0.05], "base": [0.1]}] * 5, usage=usage)))
    assert ran.code == 0
    assert ("the first loss is 7.1 on head and 6.9 on base" in ran.out) == said
    assert ("another loss" in ran.out.splitlines()[0]) == said


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("def built(framework, params): return build", 2),
        ("class Cases:\n    def build(self): pass", 2),
        ("\ufeffraise SystemExit\ndef build(framework, params): pass", 0),
        ("from other import made as build", 0),
        ("from other import *", 0),
        ("globals()['bu' + 'ild'] = print", 0),
    ],
)
def test_list_finds_a_function_that_does_not_exist_without_running_the_file(cli, source, code):
    write("bench/own.py")
    Path("bench/own.py").write_text(source)
    config(OWN)
    ran = cli("run", "--list", "--device=cpu")
    assert (ran.code, "has no function 'build'" in ran.err) == (code, bool(code))


FORKING = """
import multiprocessing

LOCK = multiprocessing.Lock()  # This settles the start method.

def build(framework, params):
    child = multiprocessing.Process(target=lambda: None)  # Only a fork needs no pickle of it.
    child.start()
    child.join()
    assert child.exitcode == 0
    return lambda: sum(range(1000))
"""
SPAWNING = """
import multiprocessing

def build(framework, params):
    multiprocessing.set_start_method("spawn")
    assert multiprocessing.get_start_method() == "spawn"
    return lambda: sum(range(1000))
"""


@pytest.mark.parametrize("code", [FORKING, SPAWNING], ids=["default", "chosen"])
def test_its_processes_are_forked_unless_it_chooses_otherwise(cli, code):
    write("bench/own.py")
    Path("bench/own.py").write_text(code)
    config("[run]\nmax_launches = 1", OWN)
    ran = cli("run", "--device=cpu", "--head", sys.executable, "--format=json")
    assert ran.verdicts == {"step": "measured"}, ran.err


ADDRESSES = """
def build(framework, params):
    prepared, first = bytes(3000), []

    def step():
        if not first:
            first.append(bytes(3000))
            with open(params["file"], "a") as file:
                print(id(prepared) % 4096, (id(first[0]) - id(prepared)) % 4096, file=file)
        sum(range(1000))

    return step
"""


def test_its_objects_lie_elsewhere_in_each_launch(cli, tmp_path):
    write("bench/own.py")
    Path("bench/own.py").write_text(ADDRESSES)
    config(OWN.replace("size = 3", f'file = "{tmp_path}/addresses"'))
    cli("run", "--device=cpu", "--head", sys.executable, "--min-launches=10")
    launches = [line.split() for line in Path("addresses").read_text().splitlines()]
    in_page, between = zip(*launches, strict=True)
    assert len(launches) == 10
    assert min(len(set(in_page)), len(set(between))) >= 5

"""Grids of cases, and choosing among cases by glob."""

import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from bot.config.schema import load_config
from bot.errors import InputError
from tests.support.files import ROOT, case, config, results

OWN = '[[case]]\nname = "op"\nworkload = "own.py:build"\n'
MODEL = '[[case]]\nname = "r18"\nworkload = "resnet18"\n'


def test_each_combination_is_a_case_with_the_shared_keys():
    Path("own.py").touch()
    text = (
        OWN
        + 'params = { dtype = "f" }\nmax_time = "1ms"\nmatrix = { name = ["add", "exp"], size = [16, 64] }'
    )
    cases = load_config(config(text)).cases
    assert [each.name for each in cases] == ["op-add-16", "op-add-64", "op-exp-16", "op-exp-64"]
    assert cases[1].params == {"dtype": "f", "name": "add", "size": 64, "world_size": 1}
    assert {(each.max_time, each.own_function()[1]) for each in cases} == {(cases[0].max_time, "build")}
    assert cases[0].max_time is not None


def test_a_matrix_may_give_a_required_parameter():
    text = MODEL + "matrix = { input_shape = [[1, 3, 64, 64]], backward = [true, false] }"
    names = [each.name for each in load_config(config(text)).cases]
    assert names == ["r18-1x3x64x64-true", "r18-1x3x64x64-false"]
    schema = json.loads((ROOT / "docs/speed-stats.schema.json").read_text())
    Draft7Validator(schema).validate(tomllib.loads(text))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (OWN + "matrix = { size = 3 }", "'size' has no list of values"),
        (OWN + "matrix = { size = [] }", "'size' has no list of values"),
        (OWN + "matrix = { size = [1, 1] }", "2 cases are named 'op-1'"),
        (OWN + "params = { size = 1 }\nmatrix = { size = [2] }", "in both params and matrix"),
        (OWN + "matrix = { tolerance = ['1%'] }", "tolerance belongs to the case"),
        (OWN + f"matrix = {{ a = {[*range(101)]}, b = {[*range(101)]} }}", "over 10,000 cases"),
        (OWN + f"matrix = {{ a = ['{'x' * 200}'] }}", "too long a name"),
        (MODEL + "matrix = { input_shape = [[1, 3, 64]] }", "params of 'r18-1x3x64'"),
    ],
    ids=range(8),
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(InputError, match=said):
        load_config(config(text))


@pytest.mark.parametrize(
    ("wanted", "names"),
    [("a*", ["a[1]", "a1", "a2"]), ("a[1]", ["a[1]"]), ("a[12]", ["a1", "a2"]), ("?", ["b"])],
)
def test_case_takes_globs_and_an_exact_name_wins(cli, wanted, names):
    file = results(*(case(name=name, launches=[{"head": [0.1]}]) for name in ("a[1]", "a1", "a2", "b")))
    assert list(cli("report", file, "--format=json", "--case", wanted).verdicts) == names


def test_a_glob_chooses_what_is_run_and_must_match(cli):
    listed = cli("run", "--list", "--device=cpu", "--case=swin-*").out
    assert [line.split()[0] for line in listed.splitlines()] == ["swin-w1", "swin-w4", "swin-w8"]
    assert "There is no case 'swim-*'" in cli("run", "--list", "--device=cpu", "--case=swim-*").err

"""Config and results files as people write them."""

from pathlib import Path

import pytest

from bot.config import builtin_suite, load_config
from bot.results import load_results
from tests.files import ROOT, case, case_table, config, results


@pytest.mark.parametrize("text", ["129ms", "129 ms", "0.129s", "129000us", "129000 \u00b5s", "129000\u03bcs"])
def test_every_spelling_of_a_time_means_the_same(text):
    assert load_config(config(case_table(extra=f'max_time = "{text}"'))).cases[0].max_time == 0.129


def test_byte_order_mark_and_crlf_change_nothing():
    for path, load in [(config(case_table()), load_config), (Path(results()), load_results)]:
        clean = load(path)
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        assert load(path) == clean


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            case_table(extra="max_time = 129"),
            'case[0].max_time: 129 is not a number with a unit; write it like "129ms"',
        ),
        ("[gate]\ntolerance = 5", 'gate.tolerance: 5 is not a number with a unit; write it like "3%"'),
        ("[gate]\nlable = 'x'", "gate: unknown key 'lable'; did you mean 'label'?"),
        ("[[cases]]", "did you mean 'case'?"),
        (case_table() * 2, "2 cases are named 'step'"),
        (case_table(params=", wordsize = 2"), "did you mean 'world_size'?"),
        (case_table(shape=[0, 3, 8, 8]), "input_shape[0]"),
        (case_table().replace("resnet50", "resnet5"), "did you mean 'resnet50'"),
        ("[run.requirements]\noneflow = ['--index-url x']", "is not a requirement"),
        ("[gate", "line 1"),
    ],
)
def test_a_wrong_config_names_the_file_the_key_and_the_fix(cli, text, expected):
    config(text + "\n")
    ran = cli("report", results())
    assert ran.code == 2
    assert "speed-stats.toml" in ran.err
    assert expected in ran.err


@pytest.mark.parametrize("sample", [0, -1, float("nan"), float("inf"), "0.1", True])
def test_an_impossible_sample_is_refused(cli, sample):
    ran = cli("report", results(case(launches=[{"head": [sample]}])))
    assert ran.code == 2
    assert "results.json: cases[0].launches[0].head[0]" in ran.err


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{"format": 2, "new": 1}', "upgrade speed-stats"),
        (b'{"format": 1, "mach', "cannot be read"),
        (b"[" * 100_000, "nested too deeply"),
        ("{}".encode("utf-16"), "Save it as UTF-8"),
        (b" " * (65 << 20), "over the limit of 64 MiB"),
    ],
    ids=["newer", "cut off", "deep", "utf-16", "huge"],
)
def test_unreadable_results_say_why(cli, content, expected):
    Path("r.json").write_bytes(content)
    ran = cli("report", "r.json")
    assert (ran.code, expected in ran.err) == (2, True)


def test_a_named_config_must_exist(cli):
    ran = cli("report", results(), "--config", "nowhere.toml")
    assert (ran.code, "nowhere.toml: No such file" in ran.err) == (2, True)


def test_the_builtin_suite_is_the_example_without_its_thresholds():
    example = load_config(ROOT / "examples/oneflow/speed-stats.toml").cases
    bare = [each.model_copy(update={"max_time": None, "min_relative_speed": None}) for each in example]
    assert [each.model_dump() for each in builtin_suite("cuda")] == [each.model_dump() for each in bare]
    assert [each.name for each in builtin_suite("cpu")] == [each.name for each in example]
    assert len(example) == 13

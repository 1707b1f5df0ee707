import pytest

from tests.support.files import case, case_table, config, results


@pytest.fixture
def report(cli):
    return lambda *files: cli("report", *files, "--format", "json")


def timed(*milliseconds, **others):
    return case(launches=[{"head": [each / 1000], **others} for each in milliseconds])


@pytest.mark.parametrize(
    ("milliseconds", "verdict"), [(92.8, "pass"), (129.04, "pass"), (129.05, "fail"), (1280.0, "fail")]
)
def test_the_time_limit_is_compared_as_the_number_that_is_printed(report, milliseconds, verdict):
    config(case_table(extra='max_time = "129.0ms"'))
    ran = report(results(timed(milliseconds)))
    assert (ran.json["verdict"], ran.code) == (verdict, int(verdict == "fail"))


@pytest.mark.parametrize(
    ("ratio", "floor", "line"),
    [
        (0.985, 0.99, "✔️ Relative speed: 0.99 "),
        (0.9849, 0.99, "❌ Relative speed: 0.98 "),
        (0.9945, 0.995, "✔️ Relative speed: 0.995 "),
        (0.9944, 0.995, "❌ Relative speed: 0.994 "),
    ],
)
def test_a_mark_agrees_with_its_figure(cli, ratio, floor, line):
    config(case_table(extra=f"min_relative_speed = {floor}"))
    assert line in cli("report", results(timed(1000, reference=[ratio]))).out


def test_a_limit_of_microseconds_can_be_missed(cli):
    config(case_table(extra='max_time = "25us"'))
    ran = cli("report", results(timed(0.026)))
    assert (ran.code, "26µs is over the limit of 25µs" in ran.out) == (1, True)


@pytest.mark.parametrize(
    ("launches", "verdict"),
    [
        ((90, 95, 99), "pass"),
        ((90, 105, 120), "unsure"),
        ((119, 120, 121), "unsure"),
        ((119, 120, 121) * 3, "fail"),
        ((99, *(101, 120, 121) * 3), "unsure"),
        ((1280, 1400), "unsure"),
        ((201, 210, 340, 900, 1200), "fail"),
    ],
)
def test_with_several_launches_a_threshold_fails_once_enough_of_them_miss_it(report, launches, verdict):
    config(case_table(extra='max_time = "100ms"'))
    assert report(results(timed(*launches))).verdicts == {"step": verdict}


@pytest.mark.parametrize("threshold", ['max_time = "50ms"', "min_relative_speed = 2"])
@pytest.mark.parametrize(("base", "said"), [(0.1, True), (0.01, False)])
def test_a_threshold_holds_whatever_base_does(cli, threshold, base, said):
    config(case_table(extra=threshold))
    ran = cli("report", results(timed(100, base=[base], reference=[0.1])))
    assert (ran.code, "Base misses it too" in ran.out) == (1, said)


def test_a_report_in_which_nothing_could_fail_says_so(cli, report):
    ran = report(results())
    assert (ran.code, ran.json["verdict"], ran.verdicts) == (0, "unsure", {"step": "measured"})
    assert ran.json["cases"][0]["change"] is None
    assert "nothing could have failed" in cli("report", "results.json").out.splitlines()[0]


def test_a_missing_case_or_other_parameters_are_errors(report):
    config(case_table("step", shape=[32, 3, 224, 224]), case_table("dropped"))
    ran = report(results())
    assert (ran.code, ran.verdicts) == (1, {"step": "error", "dropped": "error"})


@pytest.mark.parametrize(
    ("side", "verdict"), [("head", "error"), ("base", "unsure"), ("reference", "unsure")]
)
def test_only_a_broken_head_is_an_error(report, side, verdict):
    config(case_table(extra='max_time = "1s"'))
    why = {side: {"cause": "killed by SIGSEGV"}}
    assert report(results(case(failures=why))).verdicts == {"step": verdict}
    assert report(results(missing=why)).verdicts == {"step": verdict}


def test_a_speed_floor_without_a_reference_is_unsure(report):
    config(case_table(extra="min_relative_speed = 1"))
    assert report(results(timed(100))).verdicts == {"step": "unsure"}


@pytest.mark.parametrize(("optional", "verdict"), [("true", "pass"), ("false", "unsure")])
def test_a_skipped_case_is_a_doubt_unless_optional(cli, report, optional, verdict):
    config(case_table(extra='max_time = "1s"'), case_table("ddp", f"optional = {optional}"))
    file = results(case(), case("ddp", [], skipped="needs 2 GPUs and found 1"))
    said = report(file).json
    assert said["verdict"] == verdict
    assert [each["skipped"] for each in said["cases"]] == [None, "needs 2 GPUs and found 1"]
    assert "1 skipped" in cli("report", file).out.splitlines()[0]


def test_unsure_can_be_made_to_block(report):
    config('[gate]\nunsure = "fail"')
    assert report(results()).code == 1


def test_a_run_that_was_cut_off_never_passes(report):
    config(case_table(extra='max_time = "1s"'))
    ran = report(results(finished=False))
    assert (ran.code, ran.json["verdict"]) == (1, "unsure")


def test_report_can_be_limited_to_a_case(report):
    config(case_table(extra='max_time = "1s"'), case_table("other"))
    assert report(results(), "--case", "step").verdicts == {"step": "pass"}
    assert "There is no case 'stpe'" in report(results(), "--case", "stpe").err


@pytest.mark.parametrize(
    ("most", "sides", "least"),
    [(8, ["--base=oneflow==0.9.0"], 16), (1, ["--base=oneflow==0.9.0"], 16), (5, [], 9)],
)
def test_too_few_launches_for_a_failure_are_refused_with_the_fix(cli, most, sides, least):
    config(f"[run]\nmax_launches = {most}", case_table(extra='max_time = "1s"'))
    ran = cli("run", "--device=cpu", *sides)
    assert (ran.code, f"Write {least} or more, or remove the key." in ran.err) == (2, True)
    listed = cli("run", "--device=cpu", "--list")
    assert (listed.code, "Write 16 or more" in listed.err) == (0, True)

"""Tests that skip themselves do not bury the verdict."""

from tests.support.files import case, config, results


def report(cli, *others):
    names = [f"test_a.py::test_{n}" for n in range(150)]
    config('[[pytest]]\npath = "test_a.py"')
    cases = [case(name, [], workload="pytest", params={"test": name}, skipped="no GPU") for name in names]
    return cli("report", results(*others, *cases, version="1", collected={"test_a.py": names})).out


def test_many_skips_are_folded(cli):
    shown, _, folded = report(cli, case(launches=[], failures={"head": {"cause": "killed"}})).partition(
        "<details>"
    )
    assert ("| error" in shown.replace("❌ ", ""), "test_a.py" in shown) == (True, False)
    assert folded.startswith("<summary>150 cases that were skipped")


def test_a_run_of_nothing_but_skips_says_so(cli):
    assert report(cli).startswith("Speed stats: ⚠️ nothing was measured, 150 skipped")

import pytest

from bot.cli.selection import matching

NAMES = ["a.py::count[1]", "a.py::count[10]", "b.py::count[10]", "a.py::count1", "r-b1", "r-b2", "r-b4"]


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("a.py::count[1]", ["a.py::count[1]"]),
        ("*count[10]", ["a.py::count[10]", "b.py::count[10]"]),
        ("a*[1*]", ["a.py::count[1]", "a.py::count[10]"]),
        ("r-b[12]", ["r-b1", "r-b2"]),
    ],
)
def test_brackets_are_a_tests_parameters_if_they_can_be(wanted, found):
    assert matching([wanted], NAMES) == found

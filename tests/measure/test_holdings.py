"""The kernel's own additions to a process are no leak."""

from collections import Counter

import pytest

from bot.measure.growth import growth
from bot.measure.workers import memory

MIB = 1 << 20


@pytest.mark.parametrize(
    ("leak", "merges", "found"), [(0, 4, None), (0, 0, 0.16), (0.25, 4, 0.25), (0.25, 400, 0.25)]
)
def test_a_jump_is_growth_unless_huge_pages_were_merged_just_then(monkeypatch, leak, merges, found):
    holdings, levels = memory.Holdings(), []
    for turn in range(100):
        held = Counter({"host memory": int((60 + leak * turn + 7 * (turn >= 50)) * MIB)})
        monkeypatch.setattr(memory, "_resident", lambda _, held=held: held)
        monkeypatch.setattr(memory, "_kernel_count", lambda _, turn=turn: 9 + merges * (turn >= 50))
        levels.append(holdings.read([]))
    assert growth(levels, 1) == ({"host memory": pytest.approx(found * MIB, rel=0.25)} if found else {})

"""The Markdown tables in which the benchmarks answer."""

from collections.abc import Iterable, Iterator, Sequence


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield f"| {' | '.join(headings)} |"
    yield "|---" * len(headings) + "|"
    for row in rows:
        yield f"| {' | '.join(map(str, row))} |"
    yield ""


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is shown as soon as it is measured."""
    for line in table(headings, rows):
        print(line, flush=True)

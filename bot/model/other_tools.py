"""Recognises the JSON of other benchmark tools, which people mistake for a results file."""

from collections.abc import Collection

# The keys at the top of each tool's file, or of the first item of its list.
_KEYS = {
    "pytest-benchmark": {"machine_info", "benchmarks"},
    "Google Benchmark": {"context", "benchmarks"},
    "pyperf": {"version", "benchmarks"},
    "asv": {"commit_hash", "results"},
    "hyperfine": {"results"},
    "github-action-benchmark": {"name", "unit", "value"},
}


def refuse_other_tools(data: object, own_keys: Collection[str]) -> None:
    top = data[0] if isinstance(data, list) and data else data
    if not isinstance(top, dict) or not top or top.keys() & own_keys:
        return
    tool = next((name for name, keys in _KEYS.items() if keys <= top.keys()), "another tool")
    raise ValueError(
        f"this looks like the JSON of {tool}; pass the results file that `speed-stats run` wrote"
    )

"""Which cases a command is about: the suite, less what --pytest, --case and --shard leave out."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.config.benchmarks import lies_in, with_tests
from bot.config.schema import Case, Config
from bot.config.shards import shard
from bot.config.suite import suite_of
from bot.errors import InputError
from bot.model.fields import Collected, Device
from bot.render.words import listed

# The most names that an error lists.
_LISTED = 30


@dataclass
class Selection:
    config: Config
    device: Device
    paths: list[str]
    wanted: list[str]
    shard: tuple[int, int]
    collected: Collected = field(default_factory=dict)

    def take(self, collected: Collected) -> None:
        self.config, self.collected = with_tests(self.config, collected), collected

    def cases(self) -> list[Case]:
        return shard(self._chosen(), *self.shard)

    def asked_for(self) -> list[str]:
        """Their names in all shards, if they are not the whole suite."""
        return [case.name for case in self._chosen()] if self.wanted or self.paths else []

    def _chosen(self) -> list[Case]:
        suite = suite_of(self.config, self.device)
        if self.paths:
            tests = {name for names in self.collected.values() for name in names}
            suite = [
                case
                for case in suite
                if (lies_in(case.uncollected, self.paths) if case.uncollected else case.name in tests)
            ]
        names = [case.name for case in suite if not case.uncollected]
        if not self.wanted:
            return suite
        if not self.collected and len(names) < len(suite) and not {*self.wanted} <= {*names}:
            # What is wanted may be among the tests.
            chosen = {name for each in self.wanted for name in _matches(each, names)}
            return [case for case in suite if case.uncollected or case.name in chosen]
        chosen = set(matching(self.wanted, names))
        return [case for case in suite if case.name in chosen]


def matching(wanted: list[str], names: Sequence[str]) -> list[str]:
    """The names that `--case` asks for."""
    found = []
    for each in wanted:
        if not (matches := _matches(each, names)):
            known = list(dict.fromkeys(names))
            raise InputError(f"There is no case {each!r}. The cases are: {listed(known, _LISTED)}.")
        found += matches
    return list(dict.fromkeys(found))


def _matches(wanted: str, names: Sequence[str]) -> list[str]:
    """A value is a name or, if no case has that name, a glob. Brackets are first read as a test's own."""
    if wanted in names:
        return [wanted]
    return fnmatch.filter(names, wanted.replace("[", "[[]")) or fnmatch.filter(names, wanted)

"""How the report names each side's build, and what the two sides ran on."""

from bot.model.results import Loaded, Results
from bot.render.words import title


def described(loaded: Loaded) -> list[str]:
    on = loaded.package and loaded.framework
    return [
        f"{title(loaded.name)} {loaded.version}",
        *([f"on {title(on)} {loaded.framework_version or ''}".strip()] if on else []),
    ]


def changed_dependencies(sources: list[Results]) -> dict[str, tuple[str | None, str | None]]:
    """Base's and head's version of each package that they do not share. Upgrades come first."""
    changes = {}
    for results in sources:
        head, base = results.sides.get("head"), results.sides.get("base")
        if not head or not base or head.name != base.name:
            continue
        if head.dependencies is not None and base.dependencies is not None:
            for name in head.dependencies.keys() | base.dependencies.keys():
                changes[name] = base.dependencies.get(name), head.dependencies.get(name)
    ordered = sorted(changes.items(), key=lambda item: (None in item[1], item[0]))
    return {name: (old, new) for name, (old, new) in ordered if old != new}


def dependency_lines(sources: list[Results]) -> list[str]:
    return [
        f"{name} {old} to {new}" if old and new else f"{name} {old or new} {'removed' if old else 'added'}"
        for name, (old, new) in changed_dependencies(sources).items()
    ]

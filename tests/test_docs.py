"""The manual agrees with itself and with the code."""

import re
import tomllib

import pytest

from bot.cli.options import COMMANDS, OPTIONS
from bot.config.schema import Case, CommentConfig, Config, GateConfig, HistoryConfig, RunConfig
from tests.support.files import ROOT

PAGES = {path: path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
CONFIGS = re.findall(r"```toml\n(.*?)```", "".join(PAGES.values()), re.DOTALL)


def prose(page):
    return re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / file).resolve() if file else page, anchor


def test_every_link_leads_somewhere():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {target for target, _ in links(ROOT / "README.md")}


@pytest.mark.parametrize("text", CONFIGS, ids=range(len(CONFIGS)))
def test_every_config_is_valid(text):
    Config.model_validate(tomllib.loads(text))


def test_every_config_key_is_documented():
    text = PAGES[ROOT / "docs/config.md"] + PAGES[ROOT / "docs/verdicts.md"]
    tables = GateConfig, RunConfig, CommentConfig, HistoryConfig, Case
    assert [key for each in tables for key in each.model_fields if not re.search(rf"[`.]{key}`", text)] == []


def test_every_command_and_each_option_of_run_is_documented():
    names = [*COMMANDS, *(f"--{option.name}" for option in OPTIONS if "run" in option.cli.split())]
    assert [name for name in names if f"`{name}" not in PAGES[ROOT / "docs/commands.md"]] == []

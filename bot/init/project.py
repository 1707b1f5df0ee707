"""Tells from a repository's files whether its package has to do with a framework."""

import re
from pathlib import Path

from bot.builds.frameworks import FRAMEWORKS
from bot.config.schema import Config

_DECLARED_IN = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")


def is_plain(top: Path, config: Config) -> bool:
    """It only chooses advice, so a framework's name anywhere in what the project declares is enough."""
    files = [file for name in _DECLARED_IN for depth in ("", "*/") for file in top.glob(depth + name)]
    texts = [file.read_text(errors="replace") for file in files if file.is_file()]
    named = re.search(rf"\b({'|'.join(FRAMEWORKS)})\b", " ".join([*texts, str(config.run.requirements)]))
    return bool(texts) and not named

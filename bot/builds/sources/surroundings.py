"""What a build reads beside its source. An unknown variable costs a rebuild, never a wrong wheel."""

import hashlib
import os
import re
from contextlib import suppress

from bot.builds.sources.git import OF_A_HOOK

# These differ from one terminal, login or step of CI to the next, and say nothing of how to build.
_OF_THE_SESSION = re.compile(
    r"""
      _ | PWD | OLDPWD | SHLVL | PS\d | PROMPT_COMMAND | (ATUIN|DIRENV|STARSHIP|P9K|_P9K|POSH|__MISE)_\w+
    | TERM(_\w+)? | COLORTERM | COLORFGBG | COLUMNS | LINES | LS_COLORS | (NO|FORCE)_COLOR | GPG_TTY
    | TMUX(_\w+)? | STY | WINDOW | ZELLIJ(_\w+)? | WINDOWID | SHELL_SESSION_ID | WSL_INTEROP
    | (ALACRITTY|GHOSTTY|GNOME_TERMINAL|ITERM|KITTY|KONSOLE|TERMINATOR|TILIX|VSCODE|WEZTERM|WT)_\w+
    | SSH_(AGENT_PID|AUTH_SOCK|CLIENT|CONNECTION|TTY) | MOTD_SHOWN
    | (WAYLAND_)?DISPLAY | XAUTHORITY | DBUS_\w+ | SESSION_MANAGER | DESKTOP_STARTUP_ID
    | XDG_(SESSION_\w+|ACTIVATION_TOKEN|SEAT|VTNR) | INVOCATION_ID | JOURNAL_STREAM | SYSTEMD_EXEC_PID
    | (ACTIONS|GITHUB|RUNNER|SPEED_STATS)_\w+ | (?i:(https?|all|no)_proxy) | UV_OFFLINE
    """,
    re.VERBOSE,
)


def surroundings() -> str:
    """A digest, since the variables may hold secrets."""
    names = sorted(os.environ.keys() - {"PATH", *OF_A_HOOK})
    variables = {name: os.environ[name] for name in names if not _OF_THE_SESSION.fullmatch(name)}
    return hashlib.sha256(ascii([variables, _programs()]).encode()).hexdigest()


def _programs() -> list[tuple[str, tuple[int, int]]]:
    """The size and time of what the PATH finds. Its text would miss a compiler that was upgraded in place."""
    found: dict[str, tuple[int, int]] = {}
    for folder in filter(os.path.isabs, os.get_exec_path()):
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if entry.name not in found and entry.is_file() and (stat := entry.stat()).st_mode & 0o111:
                        found[entry.name] = stat.st_size, stat.st_mtime_ns
    return sorted(found.items())

"""Writes a file so that neither a reader nor a kill ever meets half of it."""

import secrets
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    path = path.resolve()  # Or a link, /dev/stdout for one, would itself be replaced.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

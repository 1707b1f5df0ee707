"""Usage: install.py FOLDER. Makes FOLDER a virtual environment that runs this copy of the bot.

Any Python from 3.6 runs this, without pip. It fetches the pinned uv, which does the rest.
Only wheels are installed, each checked against the lock file, and nothing in the working directory is read.
"""

import base64
import hashlib
import html
import io
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import Request, urlopen

ROOT = Path(__file__).resolve().parents[2]
LOCK = ROOT / ".ci/requirements.txt"
# The minor versions of Python 3 for which the lock file has every wheel.
PYTHONS = range(14, 16)


def install(folder: Path) -> None:
    stamp = folder / ".root"
    if stamp.exists() and stamp.read_bytes() == bytes(ROOT):
        return
    if os.environ.get("SPEED_STATS_INDEX"):
        os.environ["UV_DEFAULT_INDEX"] = os.environ["SPEED_STATS_INDEX"]
    # Given a range, uv finds such a Python, or else downloads one and checks it against its own hashes.
    python = sys.executable if sys.version_info[1] in PYTHONS else f">=3.{PYTHONS[0]},<=3.{PYTHONS[-1]}.99"
    with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
        uv = _fetch_uv(Path(temporary))
        wheels = ["--require-hashes", "--only-binary=:all:", f"--requirements={LOCK}"]
        for arguments in (
            ["venv", "--clear", "--no-project", f"--python={python}", str(folder)],
            ["pip", "install", f"--python={folder}", *wheels],
        ):
            if subprocess.call([str(uv), "--quiet", *arguments], cwd="/"):
                raise OSError(f"`uv {arguments[0]}` failed, as it says above")
    # A path file, because building a wheel of the bot would fetch a backend that the lock does not cover.
    (next(folder.glob("lib/python*/site-packages")) / "speed-stats.pth").write_bytes(bytes(ROOT) + b"\n")
    stamp.write_bytes(bytes(ROOT))


def _fetch_uv(folder: Path) -> Path:
    version, hashes = re.findall(r"^uv==(\S+)(.*?)# via", LOCK.read_text(), re.MULTILINE | re.DOTALL)[0]
    wheel = _find(rf"uv-{re.escape(version)}-py3-none-manylinux[\w.]*_{platform.machine()}\.[\w.]*whl")
    if f"sha256:{hashlib.sha256(wheel).hexdigest()}" not in hashes:
        raise OSError(f"the wheel of uv {version} does not have the hash in the lock file")
    program = folder / "uv"
    program.write_bytes(zipfile.ZipFile(io.BytesIO(wheel)).read(f"uv-{version}.data/scripts/uv"))
    program.chmod(0o755)
    return program


def _find(name: str) -> bytes:
    """The file whose name matches, from where uv itself would look."""
    for folder in filter(None, os.environ.get("UV_FIND_LINKS", "").split(",")):
        for file in Path(folder).glob("uv-*.whl"):
            if re.fullmatch(name, file.name):
                return file.read_bytes()
    index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL") or "https://pypi.org/simple"
    parts = urlsplit(index)
    login, _, host = parts.netloc.rpartition("@")

    def get(url: str) -> "tuple[str, bytes]":
        request = Request(url)
        if login and urlsplit(url)[:2] == (parts.scheme, host):
            secret = base64.b64encode(unquote(login if ":" in login else f"{login}:").encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {secret}")
        return _download(request)

    address, page = get(f"{parts.scheme}://{host}{parts.path.rstrip('/')}/uv/")
    link = re.search(rf"""href=["']([^"']*{name}(\?[^"'#]*)?)[#"']""", page.decode(errors="replace"))
    if not link:
        raise OSError(f"{host} has no wheel of the pinned uv for Linux on {platform.machine()}")
    return get(urljoin(address, html.unescape(link[1])))[1]


def _download(request: Request, tries: int = 3) -> "tuple[str, bytes]":
    """The address after redirects, and what is there."""
    try:
        with urlopen(request, timeout=60) as reply:
            return reply.url, reply.read()
    except (OSError, HTTPException) as error:
        if tries == 1 or getattr(error, "code", 500) < 500:
            raise OSError(f"uv could not be fetched from {request.host}: {error}") from None
    time.sleep(1)
    return _download(request, tries - 1)


if __name__ == "__main__":
    try:
        install(Path(sys.argv[1]).absolute())
    except (OSError, ValueError) as error:
        sys.exit(
            f"speed-stats could not be installed: {error}. Check that the runner reaches the package index, "
            f"or set `index-url`. If it cannot download a Python, install one from 3.{PYTHONS[0]} to "
            f"3.{PYTHONS[-1]}."
        )

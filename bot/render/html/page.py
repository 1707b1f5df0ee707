"""Makes one self-contained HTML page. The report and the dashboard both go through here."""

from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import PackageLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from bot.system.text import inert


@dataclass(frozen=True)
class Chart:
    """`kind` names the function in the page's script that draws `data`. `height` is in pixels."""

    kind: str
    height: int
    data: dict[str, Any]


def render_page(name: str, has_charts: bool, /, controls: bool = False, **values: object) -> bytes:
    """Fills in templates/html/NAME.html.j2. Only a page with charts carries NAME.js and plotly.

    `controls` adds the script that sorts, filters and copies.
    """
    environment = ImmutableSandboxedEnvironment(
        loader=PackageLoader("bot", "templates/html"),
        finalize=lambda value: value if isinstance(value, Markup) else inert(str(value)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    scripts = [_plotly(), _asset("page.js") + _asset(f"{name}.js")] if has_charts else []
    scripts += [_asset("controls.js")] if controls else []
    page = environment.get_template(f"{name}.html.j2").render(
        style=Markup(_asset("page.css").decode()), has_charts=has_charts, policy=_policy(scripts), **values
    )
    # Plotly's megabytes stay bytes: as text they would be copied and converted at every stage.
    content, end, rest = page.encode().rpartition(b"</body>")
    tags = (part for script in scripts for part in (b"<script>", script, b"</script>\n"))
    return b"".join([content, *tags, end, rest, b"\n"])


def _asset(name: str) -> bytes:
    return (files("bot") / "templates" / "html" / name).read_bytes()


def _plotly() -> bytes:
    """Read as a file: importing plotly's Python side would take longer than the whole report."""
    return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()


def _policy(scripts: list[bytes]) -> str:
    """Nothing is fetched and only these scripts run. Plotly cannot draw without inline styles."""
    hashes = [f"'sha256-{b64encode(sha256(script).digest()).decode()}'" for script in scripts]
    allowed = " ".join(hashes) or "'none'"
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )

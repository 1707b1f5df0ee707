"""A suite's one comment: the hidden state, a line about its status, and the report."""

import base64
import re

from bot.github.client import ApiError
from bot.github.comments import OwnComments
from bot.model.fields import Model
from bot.publish.state import GateState

_REPORT = "<!-- the report -->\n"


class SuiteComment:
    def __init__(self, comments: OwnComments, suite: str) -> None:
        self._comments, self._body = comments, ""
        self._marker = f"<!-- speed-stats suite {suite} -->" if suite else "<!-- speed-stats -->"
        self.error: ApiError | None = None

    def read(self, head: str) -> GateState:
        """A comment that could not be read sets `error`, and is never written over."""
        try:
            self._body = self._fetch()
        except ApiError as error:
            self.error = error
        top, _, report = self._body.replace("\r\n", "\n").partition(_REPORT)
        return (reveal(top, GateState) or GateState(commit=head)).but(report=report)

    def changed_since_read(self) -> bool:
        return not self.error and self._fetch() != self._body

    def write(self, state: GateState, status: str) -> str:
        """Returns the comment's address."""
        if self.error:
            raise self.error
        parts = [hide(state), status and f"{status}\n", state.report and _REPORT + state.report]
        return self._comments.keep_one(self._marker, "\n".join(filter(None, parts))).html_url

    def _fetch(self) -> str:
        self._comments.forget()
        return next((comment.body for comment in self._comments.starting(self._marker)), "")


def hide(record: Model) -> str:
    """A line for a comment, which readers do not see and only maintainers can change."""
    return f"<!-- {base64.b64encode(record.model_dump_json(by_alias=True).encode()).decode()} -->"


def reveal[M: Model](body: str, model: type[M]) -> M | None:
    """Reads the first hidden line. The bot puts its own before any text from the pull request."""
    match = re.search(r"^<!-- ([A-Za-z0-9+/=]+) -->\r?$", body, re.MULTILINE)
    try:
        return model.model_validate_json(base64.b64decode(match[1])) if match else None
    except ValueError:
        return None

"""What the steps of one `publish` share. One step's error does not stop the others."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bot.config.schema import Config
from bot.errors import BotError
from bot.github.checks import CommitCheck
from bot.github.client import ApiError, Client
from bot.github.comments import OwnComments
from bot.github.events import Trigger
from bot.github.pulls import Pull
from bot.publish.comment import SuiteComment


@dataclass
class PublishCommand:
    client: Client
    config: Config
    trigger: Trigger
    suite: str
    files: list[Path]
    skip: str | None
    errors: list[BotError] = field(default_factory=list)
    gate_failed: bool = False

    def tried[**P, T](self, request: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Makes the request. If GitHub fails, keeps the error for later and returns None."""
        try:
            return request(*args, **kwargs)
        except ApiError as error:
            self.errors.append(error)
            return None


class Destination:
    """Where one event is published: a pull request's comment and check, or just the commit's check."""

    def __init__(self, command: PublishCommand, pull: Pull | None = None) -> None:
        self.pull, self.commit = pull, pull.commit if pull else command.trigger.commit
        name = f"Speed stats ({command.suite})" if command.suite else "Speed stats"
        self.check = CommitCheck(command.client, self.commit, name)
        self.comments = OwnComments(command.client, pull.number if pull else 0, command.config.comment.author)
        self.comment = SuiteComment(self.comments, command.suite)

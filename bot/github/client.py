"""PyGithub, with retries that are bounded and that repeat no write which went through."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import sleep, time

import requests
from github import Auth, Github, GithubException
from github.GithubObject import GithubObject
from github.PaginatedList import PaginatedList

from bot.errors import BotError, InputError

ATTEMPTS = 4
MAX_WAIT_SECONDS = 180


class ApiError(BotError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@contextmanager
def unless_status(status: int) -> Iterator[None]:
    """Leave the block quietly if GitHub answers with this status."""
    try:
        yield
    except ApiError as error:
        if error.status != status:
            raise


def variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    fix = "Give the step `env: {GITHUB_TOKEN: ${{ github.token }}}`." if name == "GITHUB_TOKEN" else ""
    raise InputError(
        f"{name} is not set. {fix or 'This command runs in a GitHub Actions job, which sets it.'}"
    )


def repository_url() -> str:
    return f"{variable('GITHUB_API_URL').rstrip('/')}/repos/{variable('GITHUB_REPOSITORY')}"


class Client:
    def __init__(self) -> None:
        # PyGithub's own retry resends a POST, and waits out a rate limit however long that takes.
        self.github = Github(
            auth=Auth.Token(variable("GITHUB_TOKEN")),
            base_url=variable("GITHUB_API_URL").rstrip("/"),
            retry=None,
            per_page=100,
            lazy=True,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        self.repo = self.github.get_repo(variable("GITHUB_REPOSITORY"))
        self._waited = 0.0

    def listing[Listed: GithubObject](
        self, kind: type[Listed], path: str, key: str, **query: str
    ) -> Callable[[], list[Listed]]:
        """A request for every page of a list that PyGithub would reach only by fetching its owner first."""
        url = f"{self.repo.url}/{path}"
        return lambda: list(PaginatedList(kind, self.github.requester, url, query, list_item=key))

    def call[T](
        self,
        what: str,
        permission: str,
        request: Callable[[], T],
        landed: Callable[[], T | None] | None = None,
    ) -> T:
        """Make a request. Before a write is sent again, `landed` looks for the effect of the last try."""
        attempt = 0
        while True:
            attempt += 1
            try:
                if attempt > 1 and landed and (effect := landed()) is not None:
                    return effect
                return request()
            except (GithubException, requests.RequestException) as error:
                wait = _wait_before_retry(error, attempt)
                if wait is None or attempt == ATTEMPTS or self._waited + wait > MAX_WAIT_SECONDS:
                    raise _explain(error, what, permission, passing=wait is not None) from None
            self._waited += wait
            sleep(wait)


def _wait_before_retry(error: Exception, attempt: int) -> float | None:
    if not isinstance(error, GithubException) or error.status >= 500:
        return float(2 ** (attempt - 1))
    if error.status not in (403, 429):
        return None
    headers = {name.lower(): value for name, value in (error.headers or {}).items()}
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers:
        return max(1.0, float(headers["x-ratelimit-reset"]) - time())
    return 60.0 if error.status == 429 or "rate limit" in str(error.data).lower() else None


def _explain(error: Exception, what: str, permission: str, passing: bool) -> ApiError:
    if not isinstance(error, GithubException):
        return ApiError(f"Could not {what}: GitHub did not answer ({type(error).__name__}). Re-run the job.")
    if "not accessible by" in str(error.data) or "FORBIDDEN" in str(error.data):
        return ApiError(
            f"GitHub refused to {what}: the token lacks `{permission}`. Grant it to the job:\n\n"
            f"    permissions:\n      {permission}\n\n"
            "On a pull request from a fork or Dependabot the token is always read-only: use workflow_run.",
            403,
        )
    message = error.data.get("message") if isinstance(error.data, dict) else None
    check = "it exists, and that the token" if error.status == 404 else "the token is valid and"
    fix = "Re-run the job later." if passing else f"Check that {check} has `{permission}`."
    return ApiError(
        f"Could not {what}: GitHub answered {error.status}, {message or 'with no reason'}. {fix}",
        error.status,
    )

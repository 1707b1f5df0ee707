"""Reads what the data branch says about the default branch's drift."""

import requests
from github import GithubException

from bot.github.client import Client
from bot.history.summary import BRANCH, Drifted, Summary, summary_path


def read_drift(client: Client, suite: str) -> list[Drifted]:
    """One request, never repeated or waited for: a verdict is not held up, or lost, for this line."""
    try:
        file = client.repo.get_contents(summary_path(suite), ref=BRANCH)
        if not isinstance(file, list) and file.encoding == "base64":
            return Summary.model_validate_json(file.decoded_content).drifted
    except (GithubException, requests.RequestException, ValueError) as error:
        if getattr(error, "status", None) != 404:
            print(f"The history's summary cannot be read ({type(error).__name__}), so drift is left out.")
    return []

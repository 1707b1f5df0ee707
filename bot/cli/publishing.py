"""`publish`, `ci-failed` and `docs-preview`."""

from argparse import Namespace

from bot.config import load_config
from bot.errors import InputError
from bot.github.client import Client
from bot.github.comments import Thread
from bot.github.events import current_pull
from bot.github.labels import remove_label
from bot.render import notices
from bot.render.comment import render_comment
from bot.render.markdown import code
from bot.results import load_results
from bot.verdict.judge import judge

_NO_PULL = "This event is not about the current head of an open pull request: nothing to do."


def publish(arguments: Namespace) -> int:
    config, client = load_config(arguments.config), Client()
    if not (pull := current_pull(client)):
        print(_NO_PULL)
        return 0
    try:
        sources = [load_results(path) for path in arguments.results]
        if not sources:
            raise InputError("there are no results")
        outcome = judge(sources, config.suite(sources[0].machine.device), config)
    except InputError as error:
        text, blocks, failed = f"Speed stats: ❌ not measured: {code(str(error))}", True, []
    else:
        text = render_comment(outcome, config.comment.template, pull.head.sha)
        blocks, failed = outcome.blocks, [case.name for case in outcome.cases if case.failed]
    thread = Thread(client, pull.number, config.comment.author)
    try:
        thread.keep_one("<!-- speed-stats -->", text)
    finally:
        if blocks and remove_label(client, pull, config.gate.label):
            thread.post(notices.speed_failed(failed or ["no verdict"], config.gate.label))
    return int(blocks)


def ci_failed(arguments: Namespace) -> int:
    config, client = load_config(arguments.config), Client()
    if not (pull := current_pull(client)):
        print(_NO_PULL)
    elif remove_label(client, pull, config.gate.label):
        Thread(client, pull.number, config.comment.author).post(
            notices.ci_failed(arguments.job, config.gate.label)
        )
    return 0


def docs_preview(arguments: Namespace) -> int:
    text = notices.docs_preview(arguments.url)
    config, client = load_config(arguments.config), Client()
    if pull := current_pull(client):
        Thread(client, pull.number, config.comment.author).keep_one("<!-- speed-stats docs -->", text)
    else:
        print(_NO_PULL)
    return 0

from pathlib import Path

import pytest

from testbed.hub import events
from tests.support.files import case, case_table, config, results

NOTICE = "Speed test failed: step. PR label automerge has been removed"


@pytest.fixture(autouse=True)
def limit(isolated):
    config(case_table(extra='max_time = "150ms"'))


def slow():
    return results(case(launches=[{"head": [0.2]}]))


@pytest.fixture
def on_pr(job, pr):
    return lambda *arguments, **variables: job(
        "pull_request", events.pull_request(pr), *arguments, **variables
    )


def test_every_run_edits_the_same_comment(on_pr, pr):
    assert on_pr("publish", results()).code == 0
    assert "✔️ 1 of 1 case passed" in pr.comments[0].body
    pr.push()
    assert on_pr("publish", results()).code == 0
    assert len(pr.comments) == 1
    assert pr.head_sha[:7] in pr.comments[0].body
    assert pr.labels == ["automerge"]


def test_a_failure_removes_the_label_with_one_notice_for_each_removal(on_pr, pr):
    pr.labels = ["bug", "AutoMerge"]
    assert [on_pr("publish", slow()).code for _ in range(2)] == [1, 1]
    assert pr.labels == ["bug"]
    assert [comment.body for comment in pr.comments[1:]] == [NOTICE]
    pr.labels.append("automerge")
    on_pr("publish", slow())
    assert [comment.body for comment in pr.comments[1:]] == [NOTICE] * 2


@pytest.mark.parametrize("content", [None, "", '{"format": 1, "cas'])
def test_unreadable_results_fail_the_gate_and_the_comment_is_not_empty(on_pr, pr, content):
    if content is not None:
        Path("r.json").write_text(content)
    assert on_pr("publish", "r.json").code == 1
    assert "not measured" in pr.comments[0].body
    assert "r.json" in pr.comments[0].body
    assert pr.labels == []


def test_a_crash_is_reported_with_its_cause_and_output(on_pr, pr):
    crash = {"head": {"cause": "killed by SIGSEGV", "output": "last words"}}
    assert on_pr("publish", results(case(launches=[], failures=crash))).code == 1
    assert "Head: killed by SIGSEGV" in pr.comments[0].body
    assert "last words" in pr.comments[0].body


def test_without_cases_in_the_config_the_builtin_suite_is_expected(on_pr, pr):
    config("")
    assert on_pr("publish", results()).code == 1
    assert "13 of 14 cases failed" in pr.comments[0].body


def test_results_cannot_excuse_a_case_by_saying_that_it_was_not_asked_for(on_pr, pr):
    config(case_table(), case_table("other"))
    assert on_pr("publish", results(asked_for=["step"])).code == 1
    assert "| other | ❌ error: **not in the results**" in pr.comments[0].body


def test_other_comments_are_left_alone_even_when_they_copy_ours(on_pr, pr):
    on_pr("publish", results())
    ours = pr.comments.pop()
    others = [pr.comment("contributor", ours.body), pr.comment("github-actions[bot]", "> " + ours.body)]
    others += [pr.comment("contributor", "more") for _ in range(120)]
    pr.comments.append(ours)
    on_pr("publish", slow())
    assert "failed" in ours.body
    assert sum(comment.edits for comment in others) == 0
    assert len(pr.comments) == len(others) + 2


@pytest.mark.parametrize("login", ["maintainer", "own-app[bot]"])
def test_other_tokens_keep_to_one_comment_too(on_pr, hub, pr, login):
    hub.login = login
    on_pr("docs-preview", "https://example.com/1")
    on_pr("docs-preview", "https://example.com/2")
    assert [comment.body[-1] for comment in pr.comments] == ["2"]


def test_a_label_that_someone_else_just_removed_gets_no_notice(on_pr, hub, pr):
    hub.before("DELETE", "/labels/", pr.labels.clear)
    on_pr("publish", slow())
    assert len(pr.comments) == 1


def test_a_label_with_odd_characters(on_pr, pr):
    config('[gate]\nlabel = "ci/merge 100%"')
    pr.labels = ["ci/merge 100%"]
    on_pr("ci-failed", "--job", "build")
    assert pr.labels == []


@pytest.mark.parametrize(
    ("arguments", "notice"),
    [
        (
            ["--job", "cuda-module"],
            "CI failed when running job: cuda-module. PR label automerge has been removed",
        ),
        (
            ["--job", "@all (x)"],
            "CI failed when running job: `@all (x)`. PR label automerge has been removed",
        ),
        ([], "CI failed, removing label automerge"),
    ],
)
def test_ci_failed_gives_the_classic_notice_once(on_pr, pr, arguments, notice):
    assert [on_pr("ci-failed", *arguments).code for _ in range(2)] == [0, 0]
    assert pr.labels == []
    assert [comment.body.splitlines()[0] for comment in pr.comments] == [notice]


def test_the_docs_preview_is_updated_in_place(on_pr, pr):
    on_pr("publish", results())
    on_pr("docs-preview", "https://example.com/1/")
    on_pr("docs-preview", "https://example.com/2/a b<i>@x")
    assert len(pr.comments) == 2
    assert pr.comments[1].body.endswith(
        "View latest API docs preview at: https://example.com/2/a%20b%3Ci%3E%40x"
    )
    assert on_pr("docs-preview", "javascript:x").code == 2


@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("after", [False, True], ids=["request lost", "reply lost"])
@pytest.mark.parametrize("write", ["comment", "label", "notice"])
def test_a_retry_duplicates_nothing(on_pr, hub, pr, status, after, write):
    def fault(method="POST", path="/comments"):
        hub.fail(method, path, status=status, after=after)

    if write == "comment":
        fault()
    elif write == "label":
        fault("DELETE", "/labels/")
    else:
        hub.before("DELETE", "/labels/", fault)
    assert on_pr("publish", slow()).code == 1
    assert pr.labels == []
    assert [comment.body for comment in pr.comments[1:]] == [NOTICE]


@pytest.mark.parametrize(
    ("status", "headers", "wait"), [(403, {"Retry-After": "7"}, 7), (429, {}, 60), (503, {}, 1)]
)
def test_a_passing_refusal_is_waited_out(on_pr, hub, waits, status, headers, wait):
    hub.fail("GET", "/pulls/", status=status, headers=headers)
    assert on_pr("publish", results()).code == 0
    assert waits == [wait]


def test_a_long_rate_limit_is_not_waited_for(on_pr, hub, waits):
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "99999999999"}
    hub.fail("GET", "/pulls/", status=403, headers=headers)
    assert (on_pr("publish", results()).code, waits) == (2, [])


def test_the_label_goes_even_if_commenting_fails(on_pr, hub, pr, waits):
    hub.fail("POST", "/comments", times=100)
    assert on_pr("publish", slow()).code == 2
    assert pr.labels == []
    assert len(waits) <= 6


def test_a_missing_permission_is_named_with_its_yaml(on_pr, hub):
    hub.permissions["pull-requests"] = "read"
    ran = on_pr("publish", results())
    assert ran.code == 2
    assert "permissions:\n      pull-requests: write" in ran.err


def test_outside_a_job_the_missing_variable_is_named(cli):
    ran = cli("publish", results())
    assert (ran.code, "GITHUB_TOKEN is not set" in ran.err) == (2, True)

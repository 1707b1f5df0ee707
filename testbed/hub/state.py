"""What the stand-in remembers. Tests read and change these objects directly."""

import hashlib
import io
import itertools
import zipfile
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta


@dataclass
class Commit:
    sha: str
    parents: list
    files: list  # What a comparison that ends here lists, whatever its base.
    created_at: str


@dataclass
class Comment:
    id: int
    author: str
    body: str
    created_at: str
    updated_at: str
    edits: int = 0


@dataclass
class Check:
    id: int
    name: str
    head_sha: str
    status: str = "queued"
    conclusion: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    external_id: str = ""
    details_url: str | None = None
    started_at: str | None = None
    completed_at: str | None = None
    suite: Run | None = field(default=None, repr=False)  # The run whose check suite it joined.


@dataclass
class Status:
    id: int
    sha: str
    created_at: str
    state: str
    context: str = "default"
    description: str | None = None
    target_url: str | None = None


@dataclass(eq=False)
class Pull:
    hub: State = field(repr=False)
    number: int
    labels: list
    fork: bool
    author: str
    head_ref: str
    base_ref: str
    head_sha: str = ""
    base_sha: str = ""
    merge_sha: str | None = None
    comments: list = field(default_factory=list)
    state: str = "open"
    draft: bool = False
    merged: bool = False
    auto_merge: bool = False
    fork_deleted: bool = False
    fork_name: str = "oneflow"

    @property
    def head_owner(self):
        return self.author if self.fork else self.hub.owner

    @property
    def node_id(self):
        return f"PR_{self.number}"

    def push(self, files=None, parents=None):
        """Makes a new head, and a test merge of it into the base branch as that stands now."""
        self.base_sha = self.hub.branches[self.base_ref]
        self.head_sha = self.hub.commit(parents or [self.head_sha or self.base_sha], files)
        self.merge_sha = self.hub.commit(
            [self.base_sha, self.head_sha], self.hub.commits[self.head_sha].files
        )
        return self.head_sha

    def comment(self, author, body):
        now = self.hub.now()
        self.comments.append(Comment(self.hub.next_id(), author, body, now, now))
        return self.comments[-1]


@dataclass(eq=False)
class Run:
    hub: State = field(repr=False)
    id: int
    pr: Pull | None = field(repr=False)
    name: str
    event: str
    head_sha: str
    head_branch: str
    status: str
    conclusion: str | None  # Shown only once the run is completed.
    jobs: list  # Of (name, conclusion). A job with no conclusion is in progress.
    created_at: str
    started_at: str
    earlier: list = field(default_factory=list, repr=False)
    ended_at: str | None = None
    title: str = "Change a kernel"  # The pull request's, unless the workflow has a `run-name`.
    carried: dict = field(default_factory=dict)  # When each job began that this attempt did not run again.

    @property
    def attempt(self):
        return len(self.earlier) + 1

    @property
    def attempts(self):
        return [*self.earlier, self]

    @property
    def workflow_id(self):
        return self.hub.id_of("workflow", self.name)

    @property
    def workflow_file(self):
        return self.name.lower().replace(" ", "-") + ".yml"

    def rerun(self, conclusion="success", jobs=None, status="completed"):
        """Starts another attempt. Without `jobs`, the same jobs all end in `conclusion`."""
        age = datetime.now(UTC) - datetime.fromisoformat(self.created_at)
        assert age < timedelta(days=30), "GitHub re-runs a run for 30 days only"
        self.earlier = [*self.earlier, replace(self)]
        self.ended_at, self.carried = None, {}
        self.jobs = [(name, conclusion) for name, _ in self.jobs] if jobs is None else list(jobs)
        self.status, self.conclusion, self.started_at = status, conclusion, self.hub.now()
        return self

    def rerun_job(self, name, conclusion="success"):
        """The new attempt lists the other jobs too, as they ended and with the time when they began."""
        carried = {job: self.carried.get(job, self.started_at) for job, _ in self.jobs if job != name}
        jobs = [(job, conclusion if job == name else ended) for job, ended in self.jobs]
        self.rerun("failure" if any(ended == "failure" for _, ended in jobs) else "success", jobs)
        self.carried = carried
        return self

    def approve(self):
        """A fork's run that awaited approval builds for the first time, as its second attempt."""
        assert (self.status, self.conclusion) == ("completed", "action_required")
        return self.rerun(None, [], "in_progress")

    def end(self, conclusion="success", jobs=None):
        self.status, self.conclusion, self.ended_at = "completed", conclusion, self.hub.now()
        self.jobs = [("speed-test", conclusion)] if jobs is None else list(jobs)
        return self

    def age(self, days):
        """Makes the run and its artifacts this old."""
        self.created_at = f"{datetime.now(UTC) - timedelta(days=days):%Y-%m-%dT%H:%M:%SZ}"
        for artifact in self.hub.artifacts:
            artifact.created_at = self.created_at if artifact.run is self else artifact.created_at


@dataclass(eq=False)
class Artifact:
    id: int
    run: Run
    name: str
    data: bytes = field(repr=False)
    expired: bool
    created_at: str


class State:
    owner = "example"
    repository = "example/oneflow"
    default_branch = "master"

    def __init__(self):
        self._ids = itertools.count(1001)
        self._named_ids = {}
        self._clock = datetime.now(UTC) - timedelta(hours=1)
        self.commits = {}
        self.pulls = {}
        self.runs = []
        self.artifacts = []
        self.checks = []
        self.statuses = []
        self.contents = {}  # Bytes, by branch and path.
        self.branches = {self.default_branch: self.commit([])}

    def next_id(self):
        return next(self._ids)

    def id_of(self, *name):
        """The same id each time for the same name."""
        if name not in self._named_ids:
            self._named_ids[name] = self.next_id()
        return self._named_ids[name]

    def now(self):
        """A second later at each call, so that nothing ties."""
        self._clock += timedelta(seconds=1)
        return self._clock.strftime("%Y-%m-%dT%H:%M:%SZ")

    def commit(self, parents, files=None):
        """Adds a commit and moves no branch.

        `files` holds names, or dicts of filename and any of status, sha and patch (None for a binary file).
        What is left out is made up, differently for each commit.
        """
        sha = _sha(self.next_id())
        changes = []
        for each in ["oneflow/core/kernel.cpp"] if files is None else files:
            given = {"filename": each} if isinstance(each, str) else each
            blob = _sha(sha, given["filename"])
            changes.append({"status": "modified", "sha": blob, "patch": f"@@ -1 +1 @@\n-\n+{blob}"} | given)
        self.commits[sha] = Commit(sha, list(parents), changes, self.now())
        return sha

    def resolve(self, ref):
        """The commit that a SHA, a branch or a pull request's ref names, or None."""
        refs = dict(self.branches)
        for pr in self.pulls.values():
            refs |= {f"pull/{pr.number}/head": pr.head_sha, f"pull/{pr.number}/merge": pr.merge_sha}
            if not pr.fork:
                refs[pr.head_ref] = pr.head_sha
        return self.commits.get(refs.get(ref.removeprefix("refs/").removeprefix("heads/"), ref))

    def history(self, sha):
        """A commit and its ancestors, oldest first."""
        wanted, found = {sha}, []
        for commit in reversed(self.commits.values()):
            if commit.sha in wanted:
                wanted.update(commit.parents)
                found.append(commit)
        return found[::-1]

    def required(self, sha, name="Speed stats"):
        """What branch protection makes of a required name: expected, pending, failure or success.

        Only a workflow's latest check suite counts. A check and a status of one name must both pass.
        """
        latest = {run.name: run for run in self.runs if run.head_sha == sha}.values()
        checks = [each for each in self.checks if (each.head_sha, each.name) == (sha, name)]
        found = [each.conclusion or "pending" for each in checks if each.suite in (None, *latest)][-1:]
        found += [each.state for each in self.statuses if (each.sha, each.context) == (sha, name)][-1:]
        if set(found) - {"success", "neutral", "skipped", "pending"}:
            return "failure"
        return "pending" if "pending" in found else "success" if found else "expected"

    def enqueue(self, pr, behind=None, **run):
        """Adds the run of a merge group, which stands on the group ahead or else on the default branch."""
        base = behind.head_sha if behind else self.branches[self.default_branch]
        group = self.add_run(event="merge_group", head_sha=self.commit([base, pr.head_sha]), **run)
        group.head_branch = f"gh-readonly-queue/{self.default_branch}/pr-{pr.number}-{base}"
        return group

    def add_pull(self, number=7, labels=("automerge",), fork=False, author="contributor", files=None):
        pr = Pull(self, number, list(labels), fork, author, f"change-{number}", self.default_branch)
        pr.push(files)
        self.pulls[number] = pr
        return pr

    def add_run(
        self,
        pr=None,
        name="CI",
        event="pull_request",
        head_sha=None,
        status="completed",
        conclusion="success",
        jobs=(),
    ):
        """Adds a workflow run on the head of `pr`, or else on the default branch."""
        branch = pr.head_ref if pr else self.default_branch
        sha = head_sha or (pr.head_sha if pr else self.branches[branch])
        now = self.now()
        run = Run(
            self, self.next_id(), pr, name, event, sha, branch, status, conclusion, list(jobs), now, now
        )
        self.runs.append(run)
        return run

    def add_artifact(self, run, name, files, expired=False):
        """Zips `files`. For a download that is not a zip, set `.data` on the result."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for filename, data in files.items():
                archive.writestr(filename, data)
        self.artifacts.append(Artifact(self.next_id(), run, name, buffer.getvalue(), expired, self.now()))
        return self.artifacts[-1]


def _sha(*parts):
    return hashlib.sha1(repr(parts).encode()).hexdigest()

"""The driver's end of one side's worker: a process for each rank, frozen except while it answers."""

import json
import os
import re
import select
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError

from bot.builds.environments import Environment
from bot.config.schema import RunConfig
from bot.machine.gpu import Gpu
from bot.machine.ledger import Ledger, shared_memory_bytes
from bot.measure.workers.command import kernel_cache, rank_variables, worker_command, worker_variables
from bot.measure.workers.memory import Holdings, out_of_memory_kills
from bot.model.fields import Side
from bot.model.results import Failure, Loaded, MemoryStore
from bot.system.processes import Family
from bot.worker.messages import TOKEN_VARIABLE, Reply

_REPLY = TypeAdapter(Reply)
_POLL_SECONDS = 0.5
_EXIT_SECONDS = 5
_MAX_REPLY_BYTES = 1 << 24
_HUNG = "hung: "
_CANNOT_RUN = "CannotRun: "
_TAIL_LINES = 40
_TAIL_CHARACTERS = 4000
_OUT_OF_MEMORY = re.compile(
    r"out ?of ?memory|MemoryError|bad_alloc|allocate memory|STATUS_ALLOC_FAILED"
    r"|valid cuDNN algorithm|unable to find an engine",
    re.IGNORECASE,
)
_NO_CODE = re.compile(r"no kernel image|NoKernelImage|NO_BINARY_FOR_GPU|PTX was compiled with an unsupported")
_UNFIT = "this runner's GPU cannot run "
# How many timeouts a worker may spend while the driver compiles its kernels.
_COMPILING_TIMEOUTS = 15


class WorkerFailed(Exception):
    def __init__(self, side: Side, failure: Failure, out_of_memory: bool = False) -> None:
        super().__init__(failure.cause)
        self.side = side
        self.failure = failure
        self.out_of_memory = out_of_memory
        self.hung = failure.cause.startswith(_HUNG)
        # The runner's doing, and the same at every try.
        self.unfit = failure.cause.startswith(_UNFIT)
        # Why the build cannot run this case here, if its adapter said so.
        refused = failure.cause.startswith(_CANNOT_RUN)
        self.cannot_run = failure.cause.removeprefix(_CANNOT_RUN) if refused else None


class Worker:
    def __init__(
        self, side: Side, environment: Environment, world_size: int, gpus: list[Gpu], settings: RunConfig
    ) -> None:
        self._side = side
        self.world_size = world_size
        self.gpu_memory = Ledger([gpu.used_bytes for gpu in gpus[:world_size]])
        # Set by the import, and taken by the first case that the process runs.
        self.import_seconds: float | None = None
        self._shared_memory = Ledger([shared_memory_bytes])
        self._holdings = Holdings()
        self._kills = out_of_memory_kills()
        self._timeout = settings.timeout
        self._gpus = gpus
        self._ranks: list[socket.socket] = []
        self._family = Family()
        self._lingering = False
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            self._log = stack.enter_context(tempfile.TemporaryFile("a+b"))
            self._listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            stack.callback(self._family.end)
            variables = worker_variables(environment, gpus[:world_size], settings.env)
            self._kernel_cache = kernel_cache(variables)
            try:
                for of_rank in rank_variables(world_size):
                    self._family.start(
                        worker_command(environment, self._listener.getsockname()[1]),
                        variables | of_rank | {TOKEN_VARIABLE: self._family.token},
                        cwd=folder,
                        stdin=subprocess.DEVNULL,
                        stdout=self._log,
                        stderr=subprocess.STDOUT,
                    )
            except OSError as error:
                self.fail(f"could not be started: {error}")
            self._resources = stack.pop_all()

    def close(self) -> None:
        with self._resources, suppress(WorkerFailed):
            if self._lingering:
                self.ask("finish")

    def begin_loading(self) -> None:
        deadline = time.monotonic() + self._timeout
        while len(self._ranks) < self.world_size:
            self._accept(deadline)
        self.tell("load")

    def finish_loading(self) -> Loaded:
        replies = self._replies()
        self._ranks.sort(key=lambda rank: replies[rank].rank)
        self.import_seconds = replies[self._ranks[0]].import_seconds
        self.find_children()
        try:
            return Loaded.model_validate(replies[self._ranks[0]].loaded)
        except ValidationError:
            self.fail("reported a version that cannot be read")

    def ask(self, do: str, **arguments: Any) -> list[Reply]:
        """Send a request to every rank and return their replies, in order of rank."""
        with self.gpu_memory.turn(), self._shared_memory.turn():
            self.tell(do, **arguments)
            return self.answers()

    def tell(self, do: str, **arguments: Any) -> None:
        self._lingering = False
        if do == "release":
            self._log.truncate(0)  # Or the next case would fail with this one's output.
        self._family.signal(signal.SIGCONT)
        for rank in self._ranks:
            with suppress(OSError):  # A dead rank shows when its reply is read.
                rank.sendall(json.dumps({"do": do, **arguments}).encode() + b"\n")

    def answers(self) -> list[Reply]:
        replies = self._replies()
        return [replies[rank] for rank in self._ranks]

    def find_children(self) -> None:
        """From now on, freeze those too that have left their rank's process group."""
        self._family.members()
        self._family.signal(signal.SIGSTOP)

    def memory(self) -> dict[MemoryStore, int]:
        """Only differences between two readings mean anything."""
        held = self._holdings.read([rank.pid for rank in self._family.leaders])
        # A segment may be a file that nobody maps, or a mapping that is no file.
        held["shared memory"] = max(held["shared memory"], *self._shared_memory.held)
        held["GPU memory"] = sum(self.gpu_memory.held)
        return held

    def fail(self, cause: str) -> NoReturn:
        output = self._output()
        if self._gpus and _NO_CODE.search(cause + output):
            gpu = self._gpus[0]
            cause = (
                f"{_UNFIT}{self._side}, which has no code that suits a {gpu.name} and its driver. Build for "
                f"compute capability {gpu.capability:.1f}, or use a runner with a GPU that it was built for"
            )
        # Anyone can send SIGKILL, so it means a lack of memory only if the kernel counted one.
        killed = (
            re.search(r"\bSIGKILL\b|signal: Killed", cause + output) and out_of_memory_kills() > self._kills
        )
        out_of_memory = bool(killed or _OUT_OF_MEMORY.search(cause + output))
        failure = Failure(
            cause=f"out of memory: {cause}" if out_of_memory else cause,
            output="\n".join(output.splitlines()[-_TAIL_LINES:])[-_TAIL_CHARACTERS:],
        )
        raise WorkerFailed(self._side, failure, out_of_memory)

    def _output(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - (1 << 16)))
        return self._log.read().decode(errors="replace")

    def _replies(self) -> dict[socket.socket, Reply]:
        deadline = time.monotonic() + self._timeout
        replies: dict[socket.socket, Reply] = {}
        while waiting := [rank for rank in self._ranks if rank not in replies]:
            rank = self._first_ready(waiting, deadline)
            replies[rank] = self._receive(rank, deadline)
        # Neither a thread of its own nor a loader that fills its queue can now slow another side.
        self._family.signal(signal.SIGSTOP)
        self._lingering = any(reply.lingering for reply in replies.values())
        return replies

    def _accept(self, deadline: float) -> None:
        connection, _ = self._first_ready([self._listener], deadline).accept()
        if self._read_line(connection, deadline).strip() == self._family.token.encode():
            self._ranks.append(self._resources.enter_context(connection))
        else:
            connection.close()

    def _receive(self, rank: socket.socket, deadline: float) -> Reply:
        line = self._read_line(rank, deadline)
        if not line:
            self._died()
        try:
            reply = _REPLY.validate_json(line)
        except ValidationError:
            self.fail("sent a reply that cannot be read")
        if reply.error:
            self.fail(reply.error)
        return reply

    def _read_line(self, connection: socket.socket, deadline: float) -> bytes:
        line = b""
        with suppress(ConnectionError):
            while not line.endswith(b"\n") and len(line) < _MAX_REPLY_BYTES:
                chunk = self._first_ready([connection], deadline).recv(1 << 16)
                if not chunk:
                    break
                line += chunk
        return line

    def _first_ready(self, sockets: list[socket.socket], deadline: float) -> socket.socket:
        # Loader processes inherit the socket and keep it open, so watch the process too.
        while not (ready := select.select(sockets, [], [], _POLL_SECONDS)[0]):
            if self._exit_code() is not None:
                self._died()
            if time.monotonic() > deadline and not self._compiling(deadline):
                self.fail(f"{_HUNG}no answer within {self._timeout:g} s")
        return ready[0]

    def _compiling(self, deadline: float) -> bool:
        """A build without this card's own code is compiled from PTX at first use, which can take minutes."""
        if self._gpus and time.monotonic() < deadline + _COMPILING_TIMEOUTS * self._timeout:
            with suppress(OSError):
                return time.time() - (self._kernel_cache / "index").stat().st_mtime < self._timeout
        return False

    def _exit_code(self) -> int | None:
        return next((code for rank in self._family.leaders if (code := rank.poll()) is not None), None)

    def _died(self) -> NoReturn:
        deadline = time.monotonic() + _EXIT_SECONDS
        while (code := self._exit_code()) is None:
            if time.monotonic() > deadline:
                self.fail("closed its connection without a result")
            time.sleep(0.01)
        if code < 0:
            name = next((each.name for each in signal.Signals if each == -code), f"signal {-code}")
            self.fail(f"{'a rank was ' * (self.world_size > 1)}killed by {name}")
        self.fail(
            "a rank exited without a result"
            if self.world_size > 1
            else f"exited with code {code} without a result"
        )

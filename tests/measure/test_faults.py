"""Faults planted in real OneFlow. A batch of 3 sets them off, so other cases are sound."""

import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

from bot.model.results import load_results
from bot.worker.messages import TOKEN_VARIABLE
from testbed.releases import ONEFLOW
from tests.support.builds import SMALL, planted
from tests.support.files import case_table, config
from tests.support.frameworks import REAL

pytestmark = REAL

FAULTY = [3, *SMALL[1:]]
FORWARD = ", backward = false"
OUT = Path("speed-stats.json")


def settings(more=""):
    return f'[run]\ndevice = "cpu"\nmax_launches = 1\nenv = {{ TEST_FOLDER = "{Path.cwd()}" }}\n{more}'


def beside_a_base():
    """Three launches."""
    return settings().replace("max_launches = 1", 'budget = "1ms"')


def survivors():
    processes = psutil.process_iter(["environ", "cmdline"])
    mine = {"TEST_FOLDER": str(Path.cwd())}.items()
    return [
        p.info["cmdline"]
        for p in processes
        if TOKEN_VARIABLE in (e := p.info["environ"] or {}) and mine <= e.items()
    ]


@pytest.fixture(autouse=True)
def nothing_outlives_the_run(isolated):
    yield
    assert survivors() == []


@pytest.fixture
def run(cli):
    def measure(head, *more):
        ran = cli("run", "--head", head, "--reference=none", "--format=json", *more)
        return ran, load_results(OUT).cases

    return measure


@pytest.mark.parametrize(
    ("fault", "cause", "world_size"),
    [
        ("os.abort()", "killed by SIGABRT", 1),
        ("os.kill(os.getpid(), 9)", "killed by SIGKILL", 1),
        ("os._exit(0)", "exited with code 0 without a result", 1),
        ("time.sleep(1000)", "hung: no answer within 10 s", 1),
        ("raise MemoryError", "out of memory: MemoryError", 1),
        ("x = x * float('nan')", "the loss is nan", 1),
        ("rank == 1 and os.abort()", "a rank was killed by SIGABRT", 2),
    ],
)
def test_a_fault_costs_its_case_only(run, environment, fault, cause, world_size):
    params = f", world_size = {world_size}"
    config(
        settings('timeout = "10s"' * ("sleep" in fault)),
        case_table("faulty", shape=FAULTY, params=params),
        case_table("sound", shape=SMALL, params=params),
    )
    ran, cases = run(planted(environment, f"if batch == 3: print('last words'); {fault}"))
    assert (ran.code, ran.verdicts) == (1, {"faulty": "error", "sound": "measured"})
    assert cause in cases[0].failures["head"].cause
    assert ("out of memory" in cases[0].failures["head"].cause) == ("MemoryError" in fault)
    assert "last words" in cases[0].failures["head"].output


def test_a_base_that_cannot_start_is_unsure_and_is_not_tried_for_ever(run, environment):
    config(beside_a_base(), *(case_table(name, shape=SMALL, params=FORWARD) for name in "ab"))
    base = planted(
        environment, at_start=f"print(1, file=open('{Path.cwd()}/starts', 'a'), flush=True); os._exit(3)"
    )
    ran, cases = run(planted(environment), "--base", base)
    assert (ran.code, set(ran.verdicts.values())) == (0, {"unsure"})
    assert all("code 3" in case.failures["base"].cause and case.launches for case in cases)
    assert len(Path("starts").read_text().split()) == 5


def test_a_rank_that_dies_at_the_start_is_not_taken_for_a_lack_of_memory(run, environment):
    config(settings(), case_table(shape=SMALL, params=", world_size = 2"))
    _, (case,) = run(planted(environment, at_start="os.environ['RANK'] == '1' and os._exit(3)"))
    assert case.failures["head"].cause == "a rank exited without a result"


def test_a_side_out_of_memory_is_retried_with_the_others_gone(run, environment):
    one_model_fits = f"""
        import fcntl
        sys.card = getattr(sys, "card", None) or open("{Path.cwd()}/card", "w")
        try: fcntl.flock(sys.card, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError: raise RuntimeError("CUDA out of memory")
    """
    config(beside_a_base(), case_table(shape=SMALL, params=FORWARD))
    build = planted(environment, one_model_fits)
    _, (case,) = run(build, "--base", build)
    assert (case.failures, case.apart, set(case.launches[0])) == ({}, True, {"head", "base"})


def test_ddp_is_timed_by_its_slowest_rank(run, environment):
    config(settings(), case_table(shape=SMALL, params=FORWARD + ", world_size = 2"))
    _, (case,) = run(planted(environment, "time.sleep(0.5 * rank)"))
    assert min(case.launches[0]["head"]) >= 0.5


def test_sides_take_turns_in_shuffled_order_with_fresh_workers_for_each_launch(run, environment):
    config(beside_a_base(), case_table(shape=SMALL, params=FORWARD))
    log = f"print(os.getpid(), file=open('{Path.cwd()}/turns', 'a'), flush=True)"
    build = planted(environment, log)
    _, (case,) = run(build, "--base", build)
    turns = Path("turns").read_text().split()
    assert len(set(turns)) == 2 * len(case.health) >= 6
    assert sum(a != b for a, b in pairwise(turns)) > 4 * len(case.launches)


@pytest.mark.parametrize(("stop", "world_size"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_a_stopped_run_keeps_its_results_and_leaves_no_process(environment, stop, world_size):
    config(
        settings(),
        case_table("sound", shape=SMALL),
        case_table("stuck", shape=FAULTY, params=f", world_size = {world_size}"),
    )
    stubborn = f"""
        if batch == 3:
            import signal, subprocess
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            subprocess.Popen(["sleep", "1000"], start_new_session=True)
            open("{Path.cwd()}/stuck", "w")
            time.sleep(1000)
    """
    command = [
        sys.executable,
        "-m",
        "bot",
        "run",
        "--reference=none",
        "--head",
        planted(environment, stubborn),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as bot:
        while bot.poll() is None and not Path("stuck").exists():
            time.sleep(0.05)
        assert survivors()
        bot.send_signal(stop)
        log = bot.communicate()[1]
    assert bot.returncode == 128 + stop
    assert "Launch 1" in log
    assert "Traceback" not in log
    assert "\x1b" not in log
    results = load_results(OUT)
    assert (results.finished, [len(case.health) for case in results.cases]) == (False, [1, 0])


def test_no_worker_or_child_outlives_a_driver_that_was_killed(environment):
    """One side is frozen, and the other is stuck with children that left its session or its variables."""
    config(beside_a_base(), case_table(shape=SMALL))
    stuck = f"""
        import subprocess
        subprocess.Popen(["sleep", "1000"], start_new_session=True)
        bare = subprocess.Popen(["sleep", "1000"], env={{}})
        print(bare.pid, file=open("{Path.cwd()}/stuck", "w"), flush=True)
        time.sleep(1000)
    """
    sides = ["--head", planted(environment, stuck), "--base", ONEFLOW, "--reference=none"]
    with subprocess.Popen([sys.executable, "-m", "bot", "run", *sides], stderr=subprocess.DEVNULL) as bot:
        while bot.poll() is None and not (Path("stuck").exists() and Path("stuck").read_text()):
            time.sleep(0.05)
        family = psutil.Process(bot.pid).children(recursive=True)
        bot.kill()
    assert int(Path("stuck").read_text()) in [each.pid for each in family]
    for _ in range(600):
        if not (alive := [each for each in family if is_alive(each)]):
            break
        time.sleep(0.05)
    assert alive == []


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_waiting_side_is_frozen_whole_although_a_thread_of_it_never_sleeps(environment, run):
    burn = "import _thread, hashlib; _thread.start_new_thread(hashlib.pbkdf2_hmac, ('md5', b'', b'', 10**9))"
    head = planted(environment, at_start=f"{burn}; open('{Path.cwd()}/head', 'w').write(str(os.getpid()))")
    look = f"""
        for _ in range(100):  # A process stops only once the kernel next runs it.
            state = open("/proc/" + open("{Path.cwd()}/head").read() + "/stat").read().split()[2]
            if state == "T":
                break
            time.sleep(0.002)
        print(state, file=open("{Path.cwd()}/states", "a"), flush=True)
    """
    config(beside_a_base(), case_table(shape=SMALL, params=FORWARD))
    _, (case,) = run(head, "--base", planted(environment, look))
    states = Path("states").read_text().split()
    assert states.count("T") >= sum(map(len, case.samples("base"))) - 2

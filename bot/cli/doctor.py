"""`doctor`."""

from argparse import Namespace

from bot.builds.kinds import parse_build
from bot.builds.pins import default_head
from bot.config.schema import load_config
from bot.doctor.examine import examine
from bot.doctor.report import Checked, Diagnosis
from bot.errors import BotError
from bot.machine.host import find_host
from bot.measure import session
from bot.measure.progress import display
from bot.system.cache import cache_root
from bot.system.signals import uninterrupted


def doctor(arguments: Namespace) -> int:
    settings = load_config(arguments.config).run
    settings.images = arguments.images or settings.images
    settings.env |= dict(arguments.env)
    named = None if arguments.head is None else parse_build(arguments.head)
    diagnosis = Diagnosis()

    def save() -> None:
        diagnosis.save(arguments.out, settings.env.values())

    def tell(checked: Checked) -> None:
        with uninterrupted():
            diagnosis.checks.append(checked)
            save()
            print(checked.line(), flush=True)

    try:
        host = find_host(arguments.device or settings.device)
    except BotError as error:
        tell(Checked(name="NVML", status="failed", said=str(error)))
    else:
        head = named or parse_build(default_head(host))
        request = session.Request({"head": head}, [], settings, host, cache_root(arguments.cache))
        session.check(request)
        diagnosis.machine = host.describe()
        save()
        with display() as progress:
            examine(request, diagnosis, progress, tell)
    diagnosis.finished = True
    save()
    print(f"{diagnosis.summary()} The details are in {arguments.out}")
    return 0 if diagnosis.healthy else 1

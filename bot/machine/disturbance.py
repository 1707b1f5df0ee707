"""Whether the machine disturbed a launch. It goes by the machine's own signals, never by a timing."""

from bot.model.health import Health

MAX_STEAL = 0.05
MAX_OTHERS = 0.25
# A card at its power cap or its temperature target moves its clock all the time, but around one level.
MAX_CLOCK_DRIFT = 0.15


def disturbances(health: Health) -> list[str]:
    drift = health.clock_drift
    if drift is None:  # Release 0.1.0 stored only the extremes.
        drift = 1 - (health.lowest_mhz or 0) / health.highest_mhz if health.highest_mhz else 0
    swung = drift > MAX_CLOCK_DRIFT
    signs = {
        "CPU steal": (health.steal or 0) > MAX_STEAL,
        "other programs on the CPUs": (health.others or 0) > MAX_OTHERS,
        "another user of the GPU": bool(health.other_gpu_users),
        "GPU throttled by heat": swung and "heat" in health.throttled,
        "GPU slowed by its hardware": "hardware" in health.throttled,
        "GPU clock falling at the power cap": swung and "power cap" in health.throttled,
    }
    return [sign for sign, seen in signs.items() if seen]

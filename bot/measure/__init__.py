"""Turns builds into results: environments, worker processes, the schedule and NVML."""

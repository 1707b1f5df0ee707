"""Times each command as a whole process: `python -m benchmarks.commands [PART...]`."""

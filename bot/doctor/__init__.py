"""Checks that this machine measures rightly, with the machinery that `run` uses."""

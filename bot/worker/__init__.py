"""Runs inside a build's own interpreter, Python 3.7 or newer, and imports nothing else from `bot`."""

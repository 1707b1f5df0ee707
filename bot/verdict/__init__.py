"""Judges results against a config. Pure functions: no file, process or network."""

"""Measurements of speed-stats itself."""

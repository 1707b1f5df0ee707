"""Finds the first slow build among many."""

"""Turns a project's folder or a git revision into a wheel, and changes nothing of the user's."""

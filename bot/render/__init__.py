"""Turns an outcome into text: the comment, the classic lines, a terminal table and JSON."""

"""speed-stats: did this change make it slower?"""

__version__ = "0.2.0"

"""Errors that end a command with a message instead of a traceback."""


class BotError(Exception):
    """The command could not do its job. The message says what, why and how to fix it."""


class InputError(BotError):
    """An argument or a file is wrong."""


class InstallError(BotError):
    """A side's environment could not be made."""

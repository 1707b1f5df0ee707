"""The schema of a profile: where the steps of head and base spent their time."""

from bot.schema import Model


class Profile(Model):
    pass

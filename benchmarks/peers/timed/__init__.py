"""Runs in the scratch environment, on OneFlow's Python, and needs only `bot.worker` from this project."""

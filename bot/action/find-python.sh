#!/usr/bin/env bash
# Sets the step output `python` if the runner has one that can install the bot.
cd / || exit # A .python-version in the checkout must not choose it.
for name in python3 python3.13 python3.12 python3.11; do
  if "$name" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    "$name" -I -c 'import sys; print(f"python={sys.executable}")' >>"$GITHUB_OUTPUT"
    break
  fi
done

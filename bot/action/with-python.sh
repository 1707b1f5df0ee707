#!/usr/bin/env bash
# Runs a command. A Python from setup-python finds its library by itself only on a hosted runner.
if [ -n "${FETCHED_PYTHON:-}" ]; then
  export LD_LIBRARY_PATH=${FETCHED_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi
exec "$@"

#!/usr/bin/env bash
# Usage: install.sh PYTHON FOLDER. Makes FOLDER a virtual environment that runs this copy of the bot.
# Every download is checked against the lock file, and nothing in the working directory is read.
set -euo pipefail
python=$1 folder=$2
root=$(cd "$(dirname "$0")/../.." && pwd)
lock=$root/.ci/requirements.txt

[ "$(cat "$folder/.root" 2>/dev/null)" = "$root" ] && exit 0
cd /
if [ -n "${SPEED_STATS_INDEX:-}" ]; then
  export PIP_INDEX_URL=$SPEED_STATS_INDEX UV_DEFAULT_INDEX=$SPEED_STATS_INDEX
fi
"$python" -I -m venv --clear "$folder"
sed -n '/^uv==/,/# via/p' "$lock" >"$folder/uv.txt"
"$folder/bin/python" -I -m pip install --quiet --disable-pip-version-check --require-hashes -r "$folder/uv.txt"
"$folder/bin/uv" pip install --quiet --python "$folder" --require-hashes -r "$lock"
# A path file, because building a wheel of the bot would fetch a build backend that the lock does not cover.
packages=("$folder"/lib/python*/site-packages)
echo "$root" >"${packages[0]}/speed-stats.pth"
echo "$root" >"$folder/.root"

#!/usr/bin/env bash
# Install the very commit of render that the workflow names, apart from the job's own Python.
set -euo pipefail

if ! "$PYTHON" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "::error title=render::render needs Python 3.11 or later. Run actions/setup-python first."
  exit 2
fi

# -P keeps the checkout, which a pull request controls, off the module path.
venv="$RUNNER_TEMP/render-venv"
"$PYTHON" -P -m venv --without-pip "$venv"
own="$venv/bin/python"
[ -e "$own" ] || own="$venv/Scripts/python.exe"
"$PYTHON" -P -m pip --python "$own" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
echo "python=$own" >>"$GITHUB_OUTPUT"

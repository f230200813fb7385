#!/bin/sh
# Runs a claim's dump, in the workload's own image.
set -eu

fail() { echo "$1" >&2; exit 1; }

# save FILE COMMAND...
save() {
  file=$1
  shift
  "$@" >"$file"
  [ -s "$file" ] || fail "The dump is empty."
}

# pipefail SHELL ARGUMENTS...: runs the shell so that a pipe fails if any of its commands does.
pipefail() {
  shell=$1
  shift
  if [ "$("$shell" -o pipefail -c 'echo yes' 2>&1)" = yes ]; then
    exec "$shell" -o pipefail "$@"
  elif [ -n "$(command -v bash)" ]; then
    exec bash --posix -O xpg_echo -o pipefail "$@" # Debian's sh cannot, and this bash acts like it
  fi
  case $* in
    *"|"*) fail "No shell here has pipefail, so a failure would go unseen. Remove the pipe." ;;
  esac
  exec "$shell" "$@"
}

action=$1
shift
case $action in
  save) save "$@" ;;
  pipefail) pipefail "$@" ;;
esac

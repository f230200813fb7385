# The start of every backup and restore. Comments are left out of the rendered Pod.
# The kubelet expands $(NAME) and turns two dollar signs into one, so neither may appear here.
set -eu
# A RESTIC_HOST among the credentials would hide our snapshots from forget and restore.
unset RESTIC_HOST
fail() { echo "$1" >&2; exit "${2:-1}"; }
ask() { restic $RESTIC_FLAGS --no-lock "$@"; }
# Waits for a lock (exit 11). Each Pod has a new host name, so restic takes the lock of a killed
# one for live until it is 30 minutes old. Its own --retry-lock would never remove it.
run() {
  pause=0
  while :; do
    restic $RESTIC_FLAGS "$@" && return || code=$?
    [ $code = 11 ] || return $code
    echo "Waiting for the lock. That of a killed Pod lapses after 30 minutes." >&2
    sleep $pause
    restic $RESTIC_FLAGS unlock >&2 || return
    [ $pause -gt 60 ] || pause=$((pause * 2 + 1))
  done
}
# False if there is no repository (exit 10). Any other fault ends the script.
exists() {
  [ ! -d "$RESTIC_REPOSITORY" ] || [ -w "$RESTIC_REPOSITORY" ] ||
    fail "The backup claim's files belong to another user. Run chown -R $(id -u) on them."
  said=$(ask cat config 2>&1) && return || code=$?
  [ $code != 10 ] || return 1
  echo "$said" >&2
  [ $code != 12 ] || fail "Wrong password: RESTIC_PASSWORD does not open this repository." 12
  exit $code
}
cd "$FOLDER"
files=$(ls -A)
files=${files#lost+found}

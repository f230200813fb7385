#!/bin/sh
# Needs only restic and BusyBox. FOLDER is the claim, and STORE the backup claim.
# A complete snapshot has no tag. One that is tagged `incomplete` is never the default, and one
# that is `held` is not forgotten until it is `released`. Exit code 3 means: do not try again.
set -eu
unset RESTIC_HOST # among the credentials, it would hide our snapshots
UNFINISHED=.restore-unfinished # lies in a claim for as long as a restore fills it
work=$(mktemp -d "$RESTIC_CACHE_DIR/work-XXXXXX")

say() { printf '%s\n' "$*" >&2; }

fail() { say "$1"; exit "${2:-1}"; }

# shellcheck disable=SC2086 # RESTIC_FLAGS is a list of words
run_restic() { restic $RESTIC_FLAGS "$@"; }

query() { run_restic --no-lock "$@"; }

# Runs restic, and waits while the repository is locked (exit code 11). Restic takes the lock of
# a killed Pod for live until it is 30 minutes old, and its own --retry-lock never removes it.
with_lock() {
  pause=0
  while true; do
    run_restic "$@" && return || status=$?
    [ "$status" = 11 ] || return "$status"
    say "Waiting for the lock. That of a killed Pod lapses after 30 minutes."
    sleep "$pause"
    run_restic unlock >&2 || return
    [ "$pause" -gt 60 ] || pause=$((pause * 2 + 1))
  done
}

# Writes "ID BYTES TAGS" for each snapshot to $work/snapshots, oldest first.
# Is false if there is no repository. Any other fault ends the script.
read_snapshots() {
  if [ -d "$RESTIC_REPOSITORY" ] && [ ! -w "$RESTIC_REPOSITORY" ]; then
    fail "The backup claim's files belong to another user. Run chown -R $(id -u) on them."
  fi
  : >"$work/snapshots"
  query snapshots --json >"$work/snapshots.json" 2>"$work/errors" || case $? in
    10) return 1 ;;
    12) fail "Wrong password: RESTIC_PASSWORD does not open this repository." 12 ;;
    *) fail "$(cat "$work/errors")" ;;
  esac
  awk '
    function field(name, pattern, otherwise,    value) {
      if (!match(record, "\"" name "\":" pattern)) return otherwise
      value = substr(record, RSTART + length(name) + 3, RLENGTH - length(name) - 3)
      gsub(/[["]/, "", value)
      return value
    }
    {
      count = split($0, records, /[{]"time":/)
      for (number = 2; number <= count; number++) {
        record = records[number]
        tags = field("tags", "[^]]+", "complete")
        if (tags == "released") tags = "complete,released"
        print field("short_id", "\"[0-9a-f]+"), field("total_bytes_processed", "[0-9]+", 0), tags
      }
    }' "$work/snapshots.json" >"$work/snapshots" || fail "Cannot read the list of snapshots."
}

# Prints the ids of the snapshots with a tag, such as `held` or `complete|held`, oldest first.
tagged() { awk -v tag="$1" '("," $3 ",") ~ (",(" tag "),") { print $1 }' "$work/snapshots"; }

newest() { tagged "$1" | tail -n 1; }

bytes_in() { awk -v id="$1" '$1 == id { print $2 }' "$work/snapshots"; }

# Changes tags. Restic gives the snapshot a new id, and exits with 0 if it could not write it.
retag() {
  retagged=$1
  shift
  with_lock tag --quiet "$@" "$retagged"
  read_snapshots
  [ -z "$(bytes_in "$retagged")" ] || fail "Could not change the tags of snapshot $retagged."
}

release_hold() { retag "$1" --remove held --add released; }

# Folders alone are no data: the kubelet makes one for each subPath. What cannot be read may be.
claim_has_files() {
  [ -n "$(find . -path ./lost+found -prune -o ! -type d -print 2>&1 | head -n 1)" ]
}

# Notes on the backup claim that the claim's data continues what is saved off the cluster.
note_known_origin() { echo known >"$STORE/origin" || true; }

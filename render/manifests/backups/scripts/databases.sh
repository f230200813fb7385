
### Databases. A copy of one that changed while it was read may be corrupt.

first_bytes() { od -An -v -tx1 -N "$1" "$2" 2>/dev/null | tr -d ' \n'; }

is_database() {
  case ${1##*/} in
    *-wal | *-shm) return 1 ;; # SQLite's log and its index: see describe_logs
    *.db | *.sqlite | *.sqlite3 | *-journal | *.mdb | *.duckdb) return 0 ;;
    *.wt | *.ibd | *.MY[DI] | ibdata[0-9]* | MANIFEST-[0-9]* | pg_control) return 0 ;;
  esac
  [ ! -e "${1%/*}/PG_VERSION" ] || return 0
  case $(first_bytes 20 "$1") in
    53514c69746520666f726d6174* | *edda0ced | *dec0efbe) return 0 ;; # SQLite, bbolt, LMDB
  esac
  return 1
}

# Prints "TIME|SIZE|PATH" for each file that was written in the last $1 days.
describe_recent_files() {
  find . -type f -mtime "-$1" -exec stat -c '%z|%s|%n' {} + 2>/dev/null || true
}

# SQLite's log may grow while it is read. Its header changes when it starts over.
describe_logs() {
  find . -type f -name '*-wal' -size +0 2>/dev/null | while IFS= read -r log; do
    printf '%s||%s\n' "$(first_bytes 32 "$log")" "${log%-wal}"
  done
}

# Prints the paths of those lines of file $1 that file $2 lacks.
paths_only_in() {
  awk -v other="$2" 'BEGIN { while ((getline line <other) > 0) known[line] } !($0 in known)' "$1" |
    cut -d '|' -f 3-
}

# A Job ends within a day, so older files need no watching. The other days allow for clock skew.
start_watching_databases() {
  describe_recent_files 3 >"$work/files-before"
  describe_logs >"$work/logs-before"
}

# Lists the databases that have changed since then in $work/busy.
find_busy_databases() {
  describe_recent_files 2 >"$work/files-after"
  describe_logs >"$work/logs-after"
  paths_only_in "$work/logs-before" "$work/logs-after" >"$work/busy"
  paths_only_in "$work/files-after" "$work/files-before" | while IFS= read -r path; do
    if is_database "$path"; then printf '%s\n' "$path"; fi
  done >>"$work/busy"
}

describe_busy_databases() { tr '\n' '\0' <"$work/busy" | xargs -0 stat -c '%z %s' 2>&1 || true; }

# Is true once they have not changed for a second. It gives up after half a minute.
wait_for_databases_to_rest() {
  for _ in $(seq 30); do
    a_second_ago=$(describe_busy_databases)
    sleep 1
    [ "$a_second_ago" != "$(describe_busy_databases)" ] || return 0
  done
  return 1
}

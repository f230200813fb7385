
### Holds. A break is a snapshot that does not continue the one before it, as after a wipe or on a
### rebuilt cluster. The last snapshot before a break is held outside KEEP until it is released.

MOST_HELD=3

# A backup claim with no repository belongs to a new cluster. Both containers run this before
# either makes one, and the first to write the note wins.
note_origin() {
  if [ -d "$STORE/restic" ]; then origin=known; else origin=new; fi
  (set -C; echo "$origin" >"$STORE/origin") 2>/dev/null || true
}

is_new_cluster() { ! is_local && grep -qsx new "$STORE/origin"; }

# Tells what $work/new.json keeps of the files of snapshot $1: `all` of them untouched, `enough`,
# or `little`. Files whose names differ only in numbers count together, so that rotation is no loss.
what_is_left_of() {
  query ls --json "$1" >"$work/old.json" || return
  awk '
    function between(opening, closing,    rest) {
      rest = substr($0, index($0, opening) + length(opening))
      return index($0, opening) ? substr(rest, 1, index(rest, closing) - 1) : ""
    }
    !/"type":"(file|symlink)"/ { next }
    {
      path = between("\"path\":\"", "\",\"uid\":")
      bytes = between("\"size\":", ",") + 1
      version = between("\"size\":", ",") " " between("\"mtime\":\"", "\"")
      family = path
      gsub(/[-_.0-9]/, "", family)
    }
    NR == FNR { new_version[path] = version; versions[version]; new_bytes[family] += bytes; new_files[family]++; next }
    { is_untouched = (path in new_version) && new_version[path] == version }
    !is_untouched { touched++ }
    path ~ /-(wal|shm|journal)$/ { next } # SQLite deletes these when it closes
    { all_bytes += bytes; all_files++ }
    version in versions { survivors++ }
    !is_untouched && (version in versions) { next } # it was moved
    { old_bytes[family] += bytes; old_files[family]++ }
    END {
      for (family in old_bytes) {
        if (!(family in new_files)) gone_bytes += old_bytes[family]
        else if (old_bytes[family] - new_bytes[family] > 256) shrunk_bytes += old_bytes[family] - new_bytes[family]
        if (old_files[family] > new_files[family]) gone_files += old_files[family] - new_files[family]
      }
      lost_most_bytes = (gone_bytes + shrunk_bytes) * 2 > all_bytes
      lost_most_files = gone_files >= 10 && gone_files * 2 > all_files
      was_set_up_anew = !survivors && gone_bytes * 10 > all_bytes
      if (!touched) print "all"
      else if (lost_most_bytes || lost_most_files || was_set_up_anew) print "little"
      else print "enough"
    }' "$work/new.json" "$work/old.json"
}

bytes_in() { awk -v id="$1" '$1 == id { print $2 }' "$work/snapshots"; }

# Changes tags. Restic gives the snapshot a new id, and exits with 0 if it could not write it.
retag() {
  retagged=$1
  shift
  with_lock tag --quiet "$@" "$retagged"
  read_snapshots
  [ -z "$(bytes_in "$retagged")" ] || fail "Could not change the tags of snapshot $retagged."
}

# Compares the new snapshot $1 with those before it, and holds or releases them.
update_holds() {
  previous=$(newest "complete|held")
  [ -n "$previous" ] || return 0
  query ls --json "$1" >"$work/new.json"
  left=$(what_is_left_of "$previous")
  if [ "$left" = enough ] && is_new_cluster; then left=little; fi
  for held in $(tagged held); do
    left_of_held=$(what_is_left_of "$held")
    if [ "$left_of_held" = all ]; then
      say "Every file of the held snapshot $held is back, so it is released."
      # It was restored over something smaller, which is what had broken.
      if [ "$(bytes_in "$held")" -gt "$(bytes_in "$previous")" ]; then left=enough; fi
      retag "$held" --remove held
    fi
  done
  if [ "$left" = little ] && tagged complete | grep -qx "$previous"; then
    say "The claim lacks much of its last snapshot, or this cluster is new. That snapshot is held."
    retag "$previous" --add held
  fi
  limit_holds
}

# The oldest hold and the newest stay. Of those between them, the smallest gives way.
limit_holds() {
  while [ "$(tagged held | wc -l)" -gt "$MOST_HELD" ]; do
    smallest=$(grep -E '[ ,]held(,|$)' "$work/snapshots" | sed '1d;$d' | sort -n -k 2 | head -n 1)
    say "At most $MOST_HELD snapshots are held, so ${smallest%% *} is released."
    retag "${smallest%% *}" --remove held
  done
}

report_holds() {
  for held in $(tagged held); do
    say "Snapshot $held is held: it is the last before a break in the claim's data."
    say "  To get it back: render restore --snapshot $held. To let it go: render restore --release."
  done
}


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
    function family_of(path) { gsub(/[-_.0-9]/, "", path); return path }
    function count_old(family, bytes) { old_bytes[family] += bytes; old_files[family]++ }
    !/"type":"(file|symlink)"/ { next }
    {
      path = between("\"path\":\"", "\",\"uid\":")
      bytes = between("\"size\":", ",") + 1
      version = between("\"size\":", ",") " " between("\"mtime\":\"", "\"")
    }
    NR == FNR {
      new_version[path] = version; unclaimed[version]++
      new_bytes[family_of(path)] += bytes; new_files[family_of(path)]++
      next
    }
    { is_untouched = (path in new_version) && new_version[path] == version }
    !is_untouched { any_touched = 1 }
    path ~ /-(wal|shm|journal)$/ { next } # SQLite deletes these when it closes
    { all_bytes += bytes; all_files++ }
    is_untouched { survivors++; unclaimed[version]--; count_old(family_of(path), bytes) }
    !is_untouched { touched_version[path] = version; touched_bytes[path] = bytes }
    END {
      for (path in touched_version) {
        if (unclaimed[touched_version[path]]-- > 0) survivors++ # it was moved
        else count_old(family_of(path), touched_bytes[path])
      }
      for (family in old_bytes) {
        fewer_bytes = old_bytes[family] - new_bytes[family]
        fewer_files = old_files[family] - new_files[family]
        if (!new_files[family]) gone_bytes += fewer_bytes
        else if (fewer_bytes > 256) shrunk_bytes += fewer_bytes
        if (fewer_files > 0) gone_files += fewer_files
      }
      lost_most_bytes = (gone_bytes + shrunk_bytes) * 2 > all_bytes
      lost_most_files = gone_files >= 10 && gone_files * 2 > all_files
      was_set_up_anew = !survivors && gone_bytes * 10 > all_bytes
      if (!any_touched) print "all"
      else if (lost_most_bytes || lost_most_files || was_set_up_anew) print "little"
      else print "enough"
    }' "$work/new.json" "$work/old.json"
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
      release_hold "$held"
    fi
  done
  if [ "$left" = little ] && tagged complete | grep -qx "$previous"; then
    say "The claim lacks much of its last snapshot, or this cluster is new. That snapshot is held."
    hold "$previous"
  fi
}

# A claim can also drain over several nights. So before snapshot $1 is forgotten, it is held if it
# is twice the size of the newest, and clearly larger than each that is or was held.
hold_if_drained() {
  largest_held=$(awk '$3 ~ /held|released/ { print $2 }' "$work/snapshots" | sort -n | tail -n 1)
  bytes=$(bytes_in "$1")
  [ "$bytes" -gt $(($(bytes_in "$(newest complete)") * 2)) ] || return 0
  [ $((bytes * 3)) -gt $((${largest_held:-0} * 4)) ] || return 0
  left=$(what_is_left_of "$1")
  if [ "$left" = little ]; then hold "$1"; fi
}

# Beyond the limit, the oldest hold and the newest stay, and the smallest between them gives way.
hold() {
  retag "$1" --add held --remove released
  while [ "$(tagged held | wc -l)" -gt "$MOST_HELD" ]; do
    smallest=$(grep -E '[ ,]held(,|$)' "$work/snapshots" | sed '1d;$d' | sort -n -k 2 | head -n 1)
    say "At most $MOST_HELD snapshots are held, so ${smallest%% *} is released."
    release_hold "${smallest%% *}"
  done
}

report_holds() {
  for held in $(tagged held); do
    say "Snapshot $held is held: it is the last before a break in the claim's data."
    say "  To get it back: render restore --snapshot $held. To let it go: render restore --release."
  done
}

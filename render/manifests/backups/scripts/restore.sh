
### Restoring. The first argument says what to do: restore, recover, list or release.

SNAPSHOT=${SNAPSHOT:-latest}

# Sets $snapshot to the id that SNAPSHOT stands for.
choose_snapshot() {
  query snapshots --compact
  if [ "$SNAPSHOT" != latest ]; then
    snapshot=$(awk -v id="$SNAPSHOT" 'index(id, $1) == 1 || index($1, id) == 1 { print $1 }' \
      "$work/snapshots")
    [ "$(echo "$snapshot" | wc -w)" -eq 1 ] ||
      fail "No snapshot is '$SNAPSHOT'. Pass one of the ids above as --snapshot." 3
    # The list has short ids, and restic knows whether the rest of a long one fits.
    query cat snapshot "$SNAPSHOT" >/dev/null || exit 3
    return
  fi
  snapshot=$(newest "complete|held")
  [ -n "$snapshot" ] || fail "No snapshot is complete. Pass one of the ids above as --snapshot." 3
  before_break=$(tagged held | grep -vx "$snapshot" | tail -n 1)
  if [ -n "$before_break" ]; then
    say "Snapshot $before_break is held: it is the last before a break in the claim's data."
    say "The latest, $snapshot, may hold only a fresh install. Nothing was changed."
    fail "Choose one with render restore --snapshot ID, or end the hold with --release." 3
  fi
}

# The snapshot says what it is, since the claim's dump may have been added or removed since.
read_kind_of_snapshot() {
  top_level=$(query ls --quiet "$snapshot" /)
  if [ "$top_level" = /dump ]; then kind=dump; else kind=files; fi
}

# While this mark is there, no backup takes the half-filled claim for complete.
mark_unfinished() {
  echo restore >"$UNFINISHED" || say "If this restore is cut off, run it again before a backup."
}

restore_files() {
  # A container may not set these attributes, such as SELinux labels. The option came with 0.18.
  case $(restic version) in
    "restic 0.17."*) ;;
    *) set -- "$@" --exclude-xattr 'security.*' --exclude-xattr 'trusted.*' ;;
  esac
  with_lock restore "$snapshot" --target . --verify "$@"
}

# shellcheck disable=SC2016 # the inner shell expands it
unreadable_files() {
  find . -path ./lost+found -prune -o ! -type l \
    -exec sh -c 'for file; do [ -r "$file" ] || echo "$file"; done' sh {} + 2>&1 || true
}

# OVERWRITE says what may be replaced: `yes` anything, `dump` only a dump, `no` nothing.
refuse_to_overwrite() {
  advice="Nothing was changed. Use --into another claim"
  if [ "$kind" = dump ]; then
    [ "$OVERWRITE" != no ] || [ ! -e dump ] ||
      fail "The claim has a file named dump. $advice, or --overwrite."
  elif claim_has_files; then
    [ "$OVERWRITE" != dump ] || fail "This snapshot holds files, not a dump. $advice."
    [ "$OVERWRITE" != no ] || fail "The claim is not empty. $advice, or --overwrite."
  fi
}

restore() {
  cd "$FOLDER"
  if ! read_snapshots || [ ! -s "$work/snapshots" ]; then
    fail "There is no snapshot: no backup has run yet, or the claim was always empty." 10
  fi
  choose_snapshot
  read_kind_of_snapshot
  refuse_to_overwrite
  mark_unfinished
  unreadable=
  if [ "$kind" = dump ]; then
    restore_files
  elif tagged incomplete | grep -qx "$snapshot"; then
    restore_files
    say "The snapshot is incomplete, so the files that it lacks were not deleted."
  else
    # No snapshot holds what this user cannot read, so that must not be deleted.
    if [ -n "$(unreadable_files)" ]; then
      restore_files
      unreadable=$(unreadable_files)
    fi
    # An exclusion also keeps --delete away.
    [ -n "$unreadable" ] || restore_files --delete --exclude /lost+found --exclude "/$UNFINISHED"
  fi
  rm -f "$UNFINISHED"
  [ -z "$unreadable" ] || fail "$unreadable
Restored, but nothing was deleted: no backup can have read the files above."
}

# Fills an empty claim, or goes on with one that an earlier Pod of this Job left half filled.
recover() {
  cd "$FOLDER"
  if [ -e "$UNFINISHED" ]; then
    ! grep -qx restore "$UNFINISHED" || fail "A restore into this claim has not finished."
  elif claim_has_files; then
    say "The claim holds data, so it is left as it is. To replace that: render restore --overwrite."
    return
  fi
  read_snapshots || fail "There is no repository at $RESTIC_REPOSITORY. Is recover.cluster right?" 3
  if [ ! -s "$work/snapshots" ]; then
    say "The claim was empty at every backup: there is nothing to bring back."
    return
  fi
  choose_snapshot
  read_kind_of_snapshot
  echo recover >"$UNFINISHED"
  restore_files
  if [ "$kind" = dump ]; then
    say "The claim now has the file 'dump'. Load it once the database runs."
  else
    note_known_origin
  fi
  rm "$UNFINISHED"
}

list() {
  echo "Snapshots in $RESTIC_REPOSITORY:"
  if read_snapshots; then query snapshots --compact; else echo "None: no backup has run yet."; fi
}

# Ends the hold on SNAPSHOT, or with `latest` every hold. The next backup may then forget them.
release() {
  read_snapshots || true
  chosen=$(tagged held)
  if [ "$SNAPSHOT" != latest ]; then
    choose_snapshot
    chosen=$(tagged held | grep -x "$snapshot") || fail "Snapshot $snapshot is not held." 3
  fi
  for held in $chosen; do
    release_hold "$held"
    say "Released $held."
  done
  list
}

case $1 in
  restore) restore ;;
  recover) recover ;;
  list) list ;;
  release) release ;;
esac

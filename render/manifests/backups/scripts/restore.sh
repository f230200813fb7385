# OVERWRITE says what may be replaced: "yes" anything, "dump" only a dump, "no" nothing.
refuse() { fail "$1 Nothing was changed. Use --into another claim${2-, or --overwrite}."; }
restore() { run restore $id --target . --verify "$@"; }
# No snapshot holds what this user cannot read.
unreadable() {
  find . -path ./lost+found -prune -o ! -type l \
    -exec sh -c 'for f; do [ -r "$f" ] || echo "$f"; done' sh {} + 2>&1 || :
}
exists || fail "There is no repository: no backup has run yet." 10
ask snapshots --compact
if [ "$SNAPSHOT" = latest ]; then set -- --tag ""; else set --; fi
found=$(ask snapshots --json "$@" "$SNAPSHOT")
id=$(echo "$found" | sed -n 's/.*"id":"\([0-9a-f]*\)".*/\1/p')
[ -n "$id" ] || fail "No complete snapshot is '$SNAPSHOT'. Pass one of the ids above as --snapshot."
# The snapshot says what it is, since a claim's dump may have been added or removed since.
top=$(ask ls --quiet $id /)
if [ "$top" = /dump ]; then
  [ "$OVERWRITE" != no ] || [ ! -e dump ] || refuse "The claim has a file named dump."
  restore
  exit
fi
[ "$OVERWRITE" != dump ] || [ -z "$files" ] || refuse "This snapshot holds files, not a dump." ""
[ "$OVERWRITE" != no ] || [ -z "$files" ] || refuse "The claim is not empty."
case $found in *'"incomplete"'*)
  restore
  echo "The snapshot is incomplete, so the files that it lacks were not deleted."
  exit
esac
if [ -n "$(unreadable)" ]; then
  restore
  unreadable | { ! grep . >&2; } ||
    fail "Restored, but nothing was deleted: no backup can have read the files above."
fi
# The exclusion also keeps --delete away from the file system's own folder.
restore --delete --exclude /lost+found

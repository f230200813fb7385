# An emptied claim must not push good snapshots out.
[ -n "$files" ] || { echo "The claim is empty: nothing to save."; exit 0; }
# Restic picks the parent snapshot by host, and every Pod has a new name.
save() { run backup --host backup --exclude "$FOLDER/lost+found" "$@" .; }
# A complete snapshot has no tag. Keeps the last $1 of those, and incomplete ones among the last $2.
forget() {
  run forget --quiet --group-by "" --tag "" --tag incomplete --keep-tag "" --keep-last $2 &&
    run forget --group-by "" --tag "" --keep-last $1
}
exists || run init
# Tagged until it is known to be whole, so that no kill leaves it looking complete.
attempt=run-$(od -An -N8 -tx1 /dev/urandom | tr -d " ")
try() { saved=0; save --tag incomplete --tag $attempt || saved=$?; }
! is_tight || make_room || :
try
[ $saved = 0 ] || [ $saved = 3 ] || { make_room && try; }
[ $saved = 0 ] || [ $saved = 3 ] || exit $saved
before_tidying
if [ $saved = 0 ]; then
  run tag --quiet --tag $attempt --remove incomplete,$attempt
  # restic tag exits with 0 when it could not write.
  [ "$(ask snapshots --json --tag $attempt)" = "[]" ] || fail "The snapshot is still incomplete."
fi
forget $KEEP $KEEP
prune
after_tidying
# Exit 3 tells the Job that another attempt would not help.
run check ${SLICES:+--read-data-subset $(($(date +%s) / PERIOD % SLICES + 1))/$SLICES} ||
  fail "The repository failed its check. See https://restic.readthedocs.io, Troubleshooting." 3
[ $saved = 0 ] ||
  fail "User $(id -u) cannot read the files above. The snapshot is tagged incomplete." 3


### The backup

MOST_READS=5

# Restic picks the parent snapshot by host, and every Pod has a new name.
run_backup() {
  with_lock backup --host backup \
    --exclude "$FOLDER/lost+found" --exclude "$FOLDER/$UNFINISHED" "$@" .
}

# Makes one snapshot. It is tagged until it is known to be sound, so that no kill leaves it
# looking complete. Restic exits with 3 if it could not read some file.
read_claim() {
  start_watching_databases
  result=0
  run_backup --tag incomplete --tag "$this_run" || result=$?
  [ "$result" = 0 ] || [ "$result" = 3 ] || return 1
  find_busy_databases
}

read_claim_with_room() {
  if is_local && may_run_out_of_room; then make_room || true; fi
  read_claim || { is_local && make_room && read_claim; } || exit "$result"
}

# Saves the claim, and sets $fault if the snapshot cannot be trusted.
save_claim() {
  fault=
  if [ -e "$UNFINISHED" ]; then
    fault="A restore into this claim did not finish. Run it again, or delete the file $UNFINISHED."
  fi
  read_claim_with_room
  reads=1
  while [ -s "$work/busy" ] && [ "$reads" -lt "$MOST_READS" ] && wait_for_databases_to_rest; do
    say "A database changed while it was read. Reading it again."
    read_claim_with_room
    reads=$((reads + 1))
  done
  if [ -s "$work/busy" ]; then
    sort -u "$work/busy" >&2
    fault="The database files above keep changing, so a copy may be corrupt. Give the claim a dump."
  elif [ "$result" = 3 ]; then
    fault="User $(id -u) cannot read the files above."
  elif [ -e "$UNFINISHED" ]; then
    fault=${fault:-"A restore into this claim has started."}
  fi
}

# The holds come first, so that no kill leaves a break without one.
complete_snapshot() {
  update_holds "$(newest "$this_run")"
  retag "$(newest "$this_run")" --remove "incomplete,$this_run"
  if is_new_cluster; then note_known_origin; fi
  for expiring in $(tagged complete | tac | tail -n "+$((KEEP + 1))"); do
    hold_if_drained "$expiring"
  done
}

# Keeps the last KEEP complete snapshots, and the incomplete ones among the last KEEP of both.
forget_old_snapshots() {
  recent=$(tagged complete | tail -n "$KEEP"; tagged "complete|incomplete" | tail -n "$KEEP")
  for old in $(tagged "complete|incomplete" | grep -vxF "${recent:-none}"); do
    set -- "$@" "$old"
  done
  [ $# = 0 ] || with_lock forget --quiet "$@"
}

# Forgets this run's earlier reads, so that a run leaves one snapshot.
forget_earlier_reads() {
  for earlier in $(tagged "$this_run" | sed '$d'); do
    with_lock forget --quiet "$earlier"
    read_snapshots
  done
}

tidy_backup_claim() {
  prune_within_room
  # Restic gives new files the mode of config. The workload may get another user in this group.
  [ -n "$(find "$RESTIC_REPOSITORY/config" -perm -040)" ] || chmod -R g+rwX "$RESTIC_REPOSITORY"
  renew_reserve
  # The kubelet measures a claim about once a minute, and only while it is mounted.
  [ "$(disk_column 5)" -lt "${ALERT_PERCENT:-101}" ] || sleep 180
}

# Each run reads another of SLICES parts of the data back.
check_repository() {
  with_lock check ${SLICES:+--read-data-subset "$(($(date +%s) / PERIOD % SLICES + 1))/$SLICES"} ||
    fail "The repository failed its check. See https://restic.readthedocs.io, Troubleshooting." 3
}

main() {
  [ "$KEEP" -ge 1 ] || fail "KEEP must be a number, and at least 1." 3
  this_run=run-$(first_bytes 8 /dev/urandom)
  cd "$FOLDER"
  note_origin
  if is_local; then plan_reserve; fi
  read_snapshots || with_lock init
  if ! claim_has_files; then
    say "The claim is empty: nothing to save. Every earlier snapshot is held until it has files."
    exit 0
  fi
  save_claim
  if is_local && [ "$(free_space)" -lt "$reserve" ]; then rm -f "$STORE/reserve"; fi
  read_snapshots
  forget_earlier_reads
  if [ -z "$fault" ]; then complete_snapshot; fi
  forget_old_snapshots
  if is_local; then tidy_backup_claim; else with_lock prune --quiet; fi
  check_repository
  query snapshots --compact
  report_holds
  [ -z "$fault" ] || fail "$fault The snapshot is tagged incomplete." 3
}

main

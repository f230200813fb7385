
### Room on the backup claim. Sizes are in KiB.

is_local() { [ "$RESTIC_REPOSITORY" = "$STORE/restic" ]; }

disk_column() { df -Pk "$STORE" | awk -v column="$1" 'NR == 2 { printf "%.0f", $column }'; }

free_space() { disk_column 4; }

space_used_by() { du -sk "$RESTIC_REPOSITORY/$1" | cut -f1; }

# Prints the last value of a field of bytes in restic's JSON.
size_in_json() {
  sed -n "s/.*\"$1\":\([0-9]*\).*/\1/p" | awk '{ bytes = $1 } END { printf "%.0f", bytes / 1024 }'
}

# Restic must write a pack before it can delete one, so a file holds back room for a few.
plan_reserve() {
  disk_size=$(disk_column 2)
  [ "$disk_size" -ge 1048576 ] || export RESTIC_PACK_SIZE=4
  reserve=$((disk_size > 204800 ? disk_size / 20 : disk_size / 10))
  reserve=$((reserve > 262144 ? 262144 : reserve))
}

renew_reserve() {
  # A small repository needs less, and may share its disk with other claims.
  enough=$(($(space_used_by .) + 1024))
  reserve=$((reserve > enough ? enough : reserve))
  find "$STORE" -maxdepth 1 -name reserve -size "-${reserve}k" -exec rm {} +
  if [ ! -e "$STORE/reserve" ] && [ "$(free_space)" -gt "$reserve" ]; then
    # Random, since a file system may compress zeros away.
    head -c $((reserve * 1024)) /dev/urandom >"$STORE/reserve" || rm -f "$STORE/reserve"
  fi
}

room_to_repack() { echo $(($(free_space) - $(space_used_by index) - 64)); }

prune_within_room() {
  limit=$(room_to_repack)
  with_lock prune --quiet --max-repack-size "$((limit > 0 ? limit : 0))k" "$@"
}

# Repacks in steps that fit. Is false if a step gains nothing before $1 is free.
compact_until_free() {
  while free_before=$(free_space); [ "$free_before" -lt "$1" ]; do
    prune_within_room --max-unused 0 && [ "$(free_space)" -gt "$free_before" ] || return 1
  done
}

# Restic 0.18 can hang after a failed write, so do not wait for one that can be foreseen.
may_run_out_of_room() {
  [ "$(free_space)" -lt $(($(size_in_json data_added_packed <"$work/snapshots.json") * 2)) ]
}

# Tells whether dropping the snapshots in $expendable would free the room that is $needed.
# shellcheck disable=SC2086 # both are lists of ids
would_dropping_help() {
  staying=$(cut -d " " -f 1 "$work/snapshots" | grep -vxF "${expendable:-none}")
  least=$(query stats --json --mode raw-data $staying | size_in_json total_size)
  [ $(($(free_space) + $(space_used_by .) - least)) -gt "$needed" ] || return 1
  # Without room to repack, only packs that fall wholly out of use can go.
  gain=$([ -z "$expendable" ] || query forget --dry-run --prune --max-repack-size 0 $expendable |
    awk '/^total prune/ { bytes = $6; power = index("KMGT", substr($7, 1, 1)) }
      END { while (power-- > 0) bytes *= 1024; printf "%.0f", bytes / 1024 }')
  gain=$((${gain:-0} + $(room_to_repack)))
  [ "$gain" -gt "$needed" ] ||
    [ -z "$(find "$RESTIC_REPOSITORY/data" -type f -size "+${gain#-}k")" ]
}

# Drops old snapshots, but only if that makes the new one fit. The last complete one and the held
# ones stay, and a snapshot that will be incomplete takes no room from a complete one.
make_room() {
  rm -f "$STORE/reserve"
  find "$RESTIC_REPOSITORY" -name "*-tmp-*" -mmin +60 -exec rm {} +
  with_lock prune --quiet --max-repack-size 0 && read_snapshots || return
  if run_backup --dry-run --json --quiet >"$work/plan.json" && [ ! -e "$UNFINISHED" ]; then
    expendable=$(tagged incomplete; tagged complete | sed '$d')
  else
    expendable=$(tagged incomplete)
  fi
  needed=$(($(size_in_json data_added_packed <"$work/plan.json") * 21 / 20))
  if ! would_dropping_help; then
    report_holds
    say "The backup claim is too small, and dropping snapshots would not help."
    fail "Raise backup.size." 3
  fi
  for oldest in $expendable; do
    compact_until_free $((needed + reserve)) && return
    say "The backup claim is full: dropping snapshot $oldest early. Raise backup.size."
    with_lock forget --quiet "$oldest" || return
  done
  compact_until_free $((needed + reserve)) || true
}

# What save.sh needs, for a repository on the backup claim. Sizes are in KiB.
disk() { df -Pk "$STORE" | awk -v column=$1 'NR == 2 { printf "%.0f", $column }'; }
free() { disk 4; }
used_by() { du -sk "$RESTIC_REPOSITORY/$1" | cut -f1; }
kib() { sed -n "s/.*\"$1\":\([0-9]*\).*/\1/p" | awk '{ n = $1 } END { printf "%.0f", n / 1024 }'; }
# Restic must write a pack before it can delete one, so a file holds back room for a few.
size=$(disk 2)
[ $size -ge 1048576 ] || export RESTIC_PACK_SIZE=4
reserve=$((size > 204800 ? size / 20 : size / 10))
[ $reserve -le 262144 ] || reserve=262144
room() { echo $(($(free) - $(used_by index) - 64)); }
prune() { limit=$(room); run prune --quiet --max-repack-size $((limit > 0 ? limit : 0))k "$@"; }
# Repacks in steps that fit, until $1 is free or a step gains nothing.
compact() {
  while before=$(free); [ $before -lt $1 ]; do
    prune --max-unused 0 && [ $(free) -gt $before ] || return 1
  done
}
too_small() {
  fail "The backup claim is too small, and dropping snapshots would not help. Raise backup.size." 3
}
# Restic 0.18 now and then hangs after a failed write, so do not wait for one that can be foreseen.
is_tight() {
  [ $(free) -lt $(($(ask snapshots --json latest 2>/dev/null | kib data_added_packed) * 2)) ]
}
# Old snapshots go only if that makes the new one fit, and never the last.
make_room() {
  rm -f "$STORE/reserve"
  find "$RESTIC_REPOSITORY" -name "*-tmp-*" -mmin +60 -exec rm {} +
  run prune --quiet --max-repack-size 0 || return
  plan=$(save --dry-run --json --quiet) && whole=yes || whole=no
  need=$(($(echo "$plan" | kib data_added_packed) * 21 / 20))
  least=$(ask stats --json --mode raw-data --tag "" latest | kib total_size)
  [ $(($(free) + $(used_by .) - least)) -gt $need ] || too_small
  # Without room to repack, only packs that fall wholly out of use can go.
  gain=$(ask forget --dry-run --group-by "" --keep-last 1 --prune --max-repack-size 0 |
    awk '/^total prune/ { n = $6; for (i = index("KMGT", substr($7, 1, 1)); i; i--) n *= 1024 }
      END { printf "%.0f", n / 1024 }')
  gain=$((gain + $(room)))
  [ $gain -gt $need ] || [ -z "$(find "$RESTIC_REPOSITORY/data" -type f -size +${gain#-}k)" ] ||
    too_small
  left=$(ask snapshots --json | grep -o '"short_id"' | wc -l) complete=$KEEP
  until compact $((need + reserve)) || [ $left -le 1 ]; do
    left=$((left - 1))
    # An incomplete snapshot takes no room from a complete one.
    [ $whole = no ] || [ $left -gt $KEEP ] || complete=$left
    echo "The backup claim is full: keeping $left of $KEEP snapshots. Raise backup.size." >&2
    forget $complete $left || return
  done
}
before_tidying() { [ $(free) -ge $reserve ] || rm -f "$STORE/reserve"; }
after_tidying() {
  # Restic gives new files the mode of config. The workload may get another user in this group.
  [ -n "$(find "$RESTIC_REPOSITORY/config" -perm -040)" ] || chmod -R g+rwX "$RESTIC_REPOSITORY"
  # A small repository needs less, and may share its disk with other claims.
  most=$(($(used_by .) + 1024))
  [ $reserve -le $most ] || reserve=$most
  [ -z "$(find "$STORE" -maxdepth 1 -name reserve -size -${reserve}k)" ] || rm -f "$STORE/reserve"
  # Random, since a file system may compress zeros away.
  [ -e "$STORE/reserve" ] || [ $(free) -le $reserve ] ||
    head -c $((reserve * 1024)) /dev/urandom >"$STORE/reserve" || rm -f "$STORE/reserve"
  # The kubelet measures a claim about once a minute, and only while it is mounted.
  [ $(disk 5) -lt ${ALERT_PERCENT:-101} ] || sleep 180
}

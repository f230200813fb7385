"""Backups and restores through ordinary faults, with the real restic."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.estates import files_in
from tests.support.released import DATA

KIB = 1024


@pytest.fixture
def backup(app, node):
    node.seed("files")
    return node.apply(app)["CronJob/app/files-backup"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def locks(node):
    return [
        path for path in node.claim("files-backup").glob("restic/locks/*") if "-" not in path.name
    ]


def test_the_lock_of_a_killed_prune_stops_neither_backup_nor_restore(backup, node, restore):
    node.write("files", {"a": b"1"})
    with node.start("files", "forget", "--keep-last=1", "--prune") as pruning:
        wait_for(lambda: locks(node))
        pruning.kill()
    assert locks(node)
    assert node.run(backup), node.log

    shutil.copytree(
        DATA / "old-lock", node.claim("files-backup") / "restic/locks", dirs_exist_ok=True
    )
    node.claim("files-backup").chmod(0o755)  # so that the copy gets the Pod's group
    assert node.run(restore("app/files", "--into", "drill")), node.log
    assert "Waiting for the lock" in node.log
    assert (files_in(node.claim("drill")), locks(node)) == ({"a": b"1"}, [])


def test_a_live_lock_is_waited_for(backup, node):
    node.write("files", {"a": b"1"})
    with node.start("files", "backup", "--stdin", "--tag=x") as other, ThreadPoolExecutor() as pool:
        wait_for(lambda: locks(node))
        [held] = locks(node)
        job = pool.submit(node.run, backup)
        try:
            wait_for(lambda: job.done() or len(node.slept.read_text().split()) > 1)
            assert held.exists() and not job.done()
        finally:
            other.communicate(b"data")
    assert job.result(), node.log
    assert len(node.snapshots("files")) == 1


def test_an_incomplete_snapshot_is_not_restored_and_pushes_none_out(backup, node, restore):
    folder = node.write("files", {"a": b"1"})
    assert node.run(backup), node.log
    complete = node.snapshots("files")
    node.write("files", {"a": b"2", "locked": b"only here"})
    (folder / "locked").chmod(0)
    folder.chmod(0o2770)
    for _ in range(2):
        assert not node.run(backup)
        assert (node.status, "tagged incomplete" in node.log) == (3, True)
    assert node.snapshots("files") == complete

    assert not node.run(restore("app/files", "--overwrite"))
    assert "nothing was deleted" in node.log
    (folder / "locked").chmod(0o600)
    assert files_in(folder) == {"a": b"1", "locked": b"only here"}

    incomplete = node.snapshots("files", "incomplete")[-1]
    assert node.run(restore("app/files", "--snapshot", incomplete, "--overwrite")), node.log
    assert files_in(folder) == {"a": b"2", "locked": b"only here"}

    assert node.run(backup), node.log
    assert len(node.snapshots("files")) == 2
    assert node.snapshots("files", "incomplete") == [incomplete], "they age out"


def test_damaged_data_fails_the_job(app, node):
    app.edit("platform.yaml", "keep: 2", 'schedule: "@monthly"')  # each run reads all of it
    node.write("files", {"a": random.Random(0).randbytes(64 * KIB)})
    backup = node.apply(app)["CronJob/app/files-backup"]
    assert node.run(backup), node.log
    packs = node.claim("files-backup").glob("restic/data/*/*")
    pack = max(packs, key=lambda path: path.stat().st_size)
    pack.chmod(0o666)
    pack.write_bytes(bytes(99) + pack.read_bytes()[99:])
    assert not node.run(backup)
    assert (node.status, "failed its check" in node.log) == (3, True)


def test_a_full_backup_claim_drops_its_oldest_snapshots_and_goes_on(app, node, restore):
    app.edit("platform.yaml", "keep: 2", "keep: 14").edit(
        "platform.yaml", "backup:", "monitoring: {}\nbackup:"
    )
    node.limit("files-backup", 8192 * KIB)
    backup, draw = node.apply(app)["CronJob/app/files-backup"], random.Random(0).randbytes
    for night in range(3):
        folder = node.write("files", {"changing": draw(3200 * KIB)})
        assert node.run(backup), node.log
        assert ("is full: dropping snapshot" in node.log) == (night == 2), node.log
        assert "no space left" not in node.log
    assert node.slept.read_text() == "180\n" * 2, "it stays for the kubelet to see it filling"
    kept = node.snapshots("files")
    assert len(kept) == 2
    assert node.run(restore("app/files", "--into", "drill")), node.log
    assert files_in(node.claim("drill")) == files_in(folder)

    node.write("files", {"changing": draw(6000 * KIB)})
    assert not node.run(backup)
    assert "too small" in node.log
    assert node.snapshots("files") == kept, "no snapshot goes in vain"


def test_a_backup_claim_that_fills_up_unforeseen_recovers(app, node):
    app.edit("platform.yaml", "keep: 2", "keep: 14")
    node.limit("files-backup", 6300 * KIB)
    backup, draw = node.apply(app)["CronJob/app/files-backup"], random.Random(0).randbytes
    for size in (2000, 1100, 3300):  # one pack each, since restic may hang if more are waiting
        node.write("files", {"changing": draw(size * KIB)})
        assert node.run(backup), node.log
    assert "no space left" in node.log
    assert len(node.snapshots("files")) == 2


def test_a_claim_too_full_to_repack_loses_no_snapshot(app, node):
    """As the released script, which held no room back, may leave it."""
    app.edit("platform.yaml", "keep: 2", "keep: 14")
    backup, draw = node.apply(app)["CronJob/app/files-backup"], random.Random(0).randbytes
    node.write("files", {"still": draw(2000 * KIB)})
    for _ in range(2):
        node.write("files", {"changing": draw(500 * KIB)})
        assert node.run(backup), node.log
    (node.claim("files-backup") / "reserve").unlink()
    kept = node.snapshots("files")
    node.write("files", {"changing": draw(500 * KIB)})
    node.write("files-backup", {}, user=0)
    node.limit("files-backup", 3400 * KIB)
    assert not node.run(backup)
    assert "dropping snapshots would not help" in node.log
    assert node.snapshots("files") == kept

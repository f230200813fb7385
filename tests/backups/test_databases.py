"""A database that changes while it is read makes no complete snapshot."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.estates import files_in

# Each changes a file of the claim, which is the script's folder.
WHILE_READING = 'case $* in *" backup "*) {} ;; esac'
REWRITE = "echo x >>'{}'"


@pytest.fixture
def backup(app, node):
    return node.apply(app)["CronJob/app/files-backup"]


def sqlite_with_log(folder):
    """Give the files of a database as a running app has them."""
    with closing(sqlite3.connect(folder / "library", isolation_level=None)) as database:
        database.executescript(
            "pragma journal_mode=wal; create table t(v); insert into t values(1)"
        )
        return files_in(folder)


def test_an_idle_database_and_growing_logs_are_saved(backup, node, restore, tmp_path):
    node.write("files", sqlite_with_log(tmp_path) | {"app.log": b"started\n"})
    growing = "; ".join(map(REWRITE.format, ("app.log", "library-wal", "library-shm")))
    node.hook("restic", WHILE_READING.format(growing))
    assert node.run(backup), node.log
    assert "again" not in node.log
    assert node.run(restore("app/files", "--into", "drill")), node.log
    with closing(sqlite3.connect(node.claim("drill") / "library")) as database:
        assert database.execute("select v from t").fetchall() == [(1,)]


def test_one_that_comes_to_rest_is_read_again(backup, node, restore, tmp_path):
    folder = node.write("files", sqlite_with_log(tmp_path))
    once = (
        '[ -e "$SLEPT.read" ] || { "$0.real" "$@"; echo x >>library; touch "$SLEPT.read"; exit; }'
    )
    node.hook("restic", WHILE_READING.format(once))
    assert node.run(backup), node.log
    assert node.log.count("Reading it again") == 1
    assert (len(node.snapshots("files")), node.snapshots("files", "incomplete")) == (1, [])
    assert node.run(restore("app/files", "--into", "drill")), node.log
    assert files_in(node.claim("drill")) == files_in(folder)


@pytest.mark.parametrize(
    ("name", "files", "change"),
    [
        ("library", {}, REWRITE),
        ("a b/state.db", {"a b/state.db": b"any"}, REWRITE),
        ("bolt", {"bolt": bytes(16) + bytes.fromhex("edda0ced")}, REWRITE),
        ("base/1/1259", {"base/1/1259": b"rows", "base/1/PG_VERSION": b"17"}, REWRITE),
    ],
)
def test_one_that_never_rests_fails_the_job(backup, node, tmp_path, name, files, change):
    node.write("files", files or sqlite_with_log(tmp_path))
    node.hook("restic", WHILE_READING.format(change.format(name)))
    node.hook("sleep", change.format(name))
    assert not node.run(backup)
    assert node.status == 3
    assert f"./{name}\n" in node.log and "Give the claim a dump" in node.log
    assert (node.snapshots("files"), len(node.snapshots("files", "incomplete"))) == ([], 1)


def test_a_log_that_starts_over_counts_as_a_change(backup, node, tmp_path):
    node.write("files", sqlite_with_log(tmp_path))
    node.hook("restic", WHILE_READING.format("echo $$ >library-wal"))
    assert not node.run(backup)
    assert (node.snapshots("files"), len(node.snapshots("files", "incomplete"))) == ([], 1)

"""No run of green Jobs removes the last good snapshot. The Platform here keeps two."""

import os
import random
import re
import shutil

import pytest

from tests.support.estates import files_in

OFFSITE = "s3:https://s3.example.com/b/main/app/precious"
noise = random.Random(0).randbytes
LETTERS = {f"files/letter{number}": noise(2000) for number in range(20)}


@pytest.fixture
def night(app, node):
    jobs = node.apply(app)

    def run(claim="files", files=None, only=None):
        """Back a claim up, after replacing all its files if some are given."""
        if files is not None:
            shutil.rmtree(node.claim(claim))
            node.write(claim, files)
        assert node.run(jobs[f"CronJob/app/{claim}-backup"], only), node.log

    return run


def held_in(log):
    return re.findall(r"Snapshot (\w+) is held", log)


def test_a_wiped_claim_is_held_until_its_files_are_back(night, node, restore):
    night(files=LETTERS)
    night(files={"files/settings": b"defaults"})
    night()
    night()
    [held] = held_in(node.log)
    assert (node.snapshots("files", "held"), len(node.snapshots("files"))) == ([held], 2)

    assert not node.run(restore("app/files", "--into", "drill"))
    assert (held_in(node.log), files_in(node.claim("drill"))) == ([held], {})
    assert node.run(restore("app/files", "--snapshot", held, "--overwrite")), node.log
    assert files_in(node.claim("files")) == LETTERS

    night()
    assert node.snapshots("files", "held") == []
    assert node.run(restore("app/files", "--into", "drill")), node.log
    assert files_in(node.claim("drill")) == LETTERS


PROGRAM = {f"core/{name}.php": noise(3000) for name in "abcde"}
NOTES = {f"notes/{name}": b"short" for name in "abcdefghijkl"}


@pytest.mark.parametrize(
    ("before", "deleted", "written", "is_held"),
    [
        ({"letters": noise(5000)}, ["letters"], {"settings": noise(6000)}, True),
        ({"dump": noise(9000)}, [], {"dump": noise(400)}, True),
        ({"model": noise(9000), **NOTES}, [*NOTES], {}, True),
        ({**PROGRAM, "photo": noise(3000)}, ["photo"], PROGRAM, True),
        ({**PROGRAM, "photo": noise(3000)}, ["photo"], {}, False),
        ({"dump": noise(9000)}, [], {"dump": noise(7000)}, False),
        ({"day-1.tar": noise(9000)}, ["day-1.tar"], {"day-2.tar": noise(9000)}, False),
        ({"a.db": noise(99), "a.db-wal": noise(9000)}, ["a.db-wal"], {"a.db": noise(200)}, False),
    ],
    ids=[
        "replaced",
        "collapsed",
        "most files",
        "set up anew",
        "one gone",
        "rewritten",
        "rotated",
        "log closed",
    ],
)
def test_what_a_break_is(night, node, before, deleted, written, is_held):
    night(files=before)
    for name in deleted:
        (node.claim("files") / name).unlink()
    node.write("files", written)
    night()
    assert bool(held_in(node.log)) == is_held


def test_a_claim_that_drains_over_several_nights_is_held(night, node):
    night(files=LETTERS)
    for number in range(3):
        for name in [*LETTERS][number * 6 :][:6]:
            (node.claim("files") / name).unlink()
        night()
    assert len(node.files("files", node.snapshots("files", "held")[0])) == 1 + len(LETTERS)


def test_files_of_one_size_and_time_do_not_stand_in_for_each_other(night, node):
    folder = node.write("files", LETTERS)
    for name in LETTERS:
        os.utime(folder / name, (0, 0))
    night()
    for name in [*LETTERS][1:]:
        (folder / name).unlink()
    night()
    assert held_in(node.log)


def test_moved_files_are_no_break(night, node):
    night(files=LETTERS)
    (node.claim("files") / "files").rename(node.claim("files") / 'the "archive"')
    night()
    assert held_in(node.log) == []


def test_folders_alone_are_not_saved(night, node):
    night(files=LETTERS)
    saved = node.snapshots("files")
    for name in LETTERS:
        (node.claim("files") / name).unlink()
    night()
    assert node.snapshots("files") == saved


def test_a_rebuilt_cluster_is_a_break_even_if_its_files_look_the_same(night, node, restore):
    real = {"app.db": noise(5000)}
    night("precious", real)
    node.lose_cluster()
    night("precious", {}, only="offsite")
    for _ in range(3):
        night("precious", {"app.db": noise(5000)}, only="offsite")
    [held] = node.snapshots("precious", "held", OFFSITE)
    assert not node.run(restore("app/precious", "--offsite", "--into", "drill"))
    assert node.run(restore("app/precious", "--offsite", "--into", "drill", "--snapshot", held))
    assert files_in(node.claim("drill")) == real


def test_a_claim_that_shrinks_on_purpose_goes_on_and_its_holds_are_bounded(night, node, restore):
    for name, size in (
        ("first", 500),
        ("small", 900),
        ("large", 9000),
        ("newest", 400),
        ("now", 400),
    ):
        night(files={name: noise(size)})
    listings = [node.files("files", held) for held in node.snapshots("files", "held")]
    assert listings == [["/first"], ["/large"], ["/newest"]]

    first, *rest = node.snapshots("files", "held")
    assert node.run(restore("app/files", "--release", "--snapshot", first)), node.log
    assert node.snapshots("files", "held") == rest
    assert node.run(restore("app/files", "--release")), node.log
    night()
    night()
    assert node.snapshots("files", "held") == node.snapshots("files", "released") == []
    assert node.run(restore("app/files", "--into", "drill")), node.log
    assert [*files_in(node.claim("drill"))] == ["now"]


def test_a_full_backup_claim_drops_no_held_snapshot(app, night, node):
    node.limit("files-backup", 6000 * 1024)
    night(files={"real": noise(3000 * 1024)})
    night(files={"settings": b"defaults"})
    node.write("files", {"new": noise(3500 * 1024)})
    assert not node.run(node.objects["CronJob/app/files-backup"])
    assert "too small" in node.log
    assert [node.files("files", held) for held in held_in(node.log)] == [["/real"]]


def test_a_restore_that_was_cut_off_never_becomes_the_latest(night, node, restore):
    night(files=LETTERS)
    good = node.snapshots("files")
    node.hook(
        "restic", 'case " $* " in *" restore "*) "$0.real" "$@"; rm files/letter1; exit 137 ;; esac'
    )
    assert not node.run(restore("app/files", "--overwrite"))
    node.hook("restic", "")
    for _ in range(2):
        assert not node.run(node.objects["CronJob/app/files-backup"])
        assert "did not finish" in node.log
    assert node.snapshots("files") == good
    assert node.run(restore("app/files", "--overwrite")), node.log
    assert files_in(node.claim("files")) == LETTERS
    night()


def test_the_snapshots_of_both_repositories_can_be_listed(night, node, restore):
    assert node.run(restore("app/precious", "--list"))
    assert node.log.count("no backup has run yet") == 2
    night("precious", LETTERS)
    job = restore("app/precious", "--list")
    assert node.run(job), node.log
    ids = [*node.snapshots("precious"), *node.snapshots("precious", address=OFFSITE)]
    assert re.findall(r"(?m)^([0-9a-f]{8}) ", node.log) == ids
    assert "claimName': 'precious'" not in str(job), "it can run beside the workload"

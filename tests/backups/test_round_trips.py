"""The rendered backup and restore Jobs, run with the real restic."""

import os
import shutil
import subprocess

import pytest

from tests.support.estates import files_in, objects_in
from tests.support.jobs import IS_ROOT
from tests.support.released import unpack

FILES = {"a b/ü.bin": bytes(range(256)) * 99, ".hidden": b"", "lost+found.txt": b"mine"}
SPEC = "projects/app/project.yaml"


def test_files_come_back_byte_for_byte_and_keep_counts_across_hosts(app, node, restore):
    backup = node.apply(app)["CronJob/app/files-backup"]
    (node.claim("files") / "lost+found").mkdir()
    for run in (b"1", b"2", b"3"):
        folder = node.write("files", FILES | {"run": run})
        assert node.run(backup), node.log
    older, _ = node.snapshots("files")

    (node.claim("drill") / "lost+found").mkdir()
    assert node.run(restore("app/files", "--into", "drill")), node.log
    assert files_in(node.claim("drill")) == FILES | {"run": b"3"}
    assert (node.claim("drill") / "lost+found").is_dir()

    node.write("files", {"newer": b"unsaved"})
    assert not node.run(restore("app/files"))
    assert "not empty" in node.log
    assert files_in(folder) == FILES | {"run": b"3", "newer": b"unsaved"}

    assert node.run(restore("app/files", "--snapshot", older, "--overwrite")), node.log
    assert files_in(folder) == FILES | {"run": b"2"}


def test_an_emptied_claim_pushes_no_snapshot_out(app, node, restore):
    (node.claim("files") / "lost+found").mkdir()
    assert node.run(node.apply(app)["CronJob/app/files-backup"])
    assert not node.run(restore("app/files"))
    assert "no backup has run yet" in node.log
    assert node.snapshots("files") == []


def test_the_offsite_copy_has_a_password_and_serves_another_cluster(app, node, restore):
    node.is_quick = False
    node.write("precious", FILES)
    backup = node.apply(app)["CronJob/app/precious-backup"]
    assert node.run(backup, only="offsite"), node.log
    address = "s3:https://s3.example.com/b/main/app/precious"
    command = ["restic", "snapshots", "--no-cache", "--insecure-no-password"]
    opened = subprocess.run([*command, "-r", node.repository(address)], capture_output=True)
    assert opened.returncode == 12
    app.edit(SPEC, "claims:", "cluster: new\nclaims:")
    job = restore("app/precious", "--repository", address, "--into", "moved")
    assert node.run(job), node.log
    assert files_in(node.claim("moved")) == FILES

    node.password, stored = "another", files_in(node.repository(address))
    assert not node.run(backup, only="offsite")
    assert (node.status, "Wrong password" in node.log) == (12, True)
    assert files_in(node.repository(address)) == stored


def test_a_dump_is_saved_and_a_failed_one_saves_nothing(app, node, restore):
    backup = node.apply(app)["CronJob/app/db-backup"]
    node.write("db", {"rows": b"1,2,3"})
    assert node.run(backup), node.log
    saved = node.snapshots("db")
    (node.claim("db") / "rows").rename(node.claim("db") / "live")
    assert not node.run(backup)
    assert node.snapshots("db") == saved
    assert node.run(restore("app/db")), node.log
    assert files_in(node.claim("db")) == {"dump": b"$HOME;'1,2,3", "live": b"1,2,3"}
    assert not node.run(restore("app/db"))

    app.edit(SPEC, "dump:", "#").edit(SPEC, "image: i", "image: i, paused: true")
    assert node.run(restore("app/db", "--overwrite")), node.log
    assert "live" in files_in(node.claim("db")), "a dump never replaces the files"


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_a_snapshot_of_a_released_script_restores_and_counts(estate, node, restore, release):
    released = objects_in(unpack("starter", estate.root, release) / "rendered")
    name = "CronJob/notes/uploads-backup"
    node.write("uploads", FILES)
    assert node.run(released[name]), node.log
    [old] = node.snapshots("uploads")
    assert node.run(restore("notes/uploads", "--into", "drill")), node.log
    assert files_in(node.claim("drill")) == FILES

    spec, terms = "projects/notes/project.yaml", "durability: recoverable\nbackup: {keep: 1}"
    backup = node.apply(estate.edit(spec, "durability: recoverable", terms))[name]
    assert node.run(backup), node.log
    assert len(new := node.snapshots("uploads")) == 1 and new != [old]
    assert "held" not in node.log, "an upgrade is no break"

    estate.edit(spec, terms, terms + "\ndump: {workload: web, command: [x]}")
    assert not node.run(restore("notes/uploads", "--overwrite"))
    assert "holds files, not a dump" in node.log


@pytest.mark.skipif(not IS_ROOT, reason="only root can be another user")
def test_private_files_are_read_as_their_user_and_keep_their_group(app, node):
    app.edit(SPEC, "workloads:", "workloads:\n  web: {image: i, mounts: {/d: {claim: files}}}")
    patch = "{target: Deployment/web, merge: {spec: {template: {spec: {securityContext: %s}}}}}"
    app.edit(SPEC, "claims:", f"patches: [{patch % '{runAsUser: 1000, fsGroup: 100}'}]\nclaims:")
    private = node.write("files", {"key": b"mine"}, user=1000) / "key"
    private.chmod(0o600)
    assert node.run(node.apply(app)["CronJob/app/files-backup"]), node.log
    assert (private.stat().st_gid, private.stat().st_mode & 0o777) == (1000, 0o600)


@pytest.mark.skipif(not IS_ROOT, reason="only root can set a security attribute")
def test_root_restores_files_whose_attributes_it_may_not_set(app, node, restore):
    app.edit(
        SPEC, "workloads:", "workloads:\n  web: {image: i, user: 0, mounts: {/d: {claim: files}}}"
    )
    try:
        os.setxattr(node.write("files", FILES, user=0) / ".hidden", "security.example", b"1")
    except OSError:
        pytest.skip("this file system takes no security attribute")
    assert node.run(node.apply(app)["CronJob/app/files-backup"]), node.log
    job = restore("app/files", "--into", "drill")
    command = job["spec"]["template"]["spec"]["containers"][0]["command"]
    command[:0] = [shutil.which("setpriv"), "--bounding-set", "-sys_admin"]
    assert node.run(job), node.log
    assert files_in(node.claim("drill")) == FILES

"""The rendered backup and restore Jobs, run with the real restic."""

import json
import subprocess

import pytest
import yaml

from tests.support.commands import program, write_files
from tests.support.estates import files_in
from tests.support.jobs import Node

FILES = {"a b/ü.bin": bytes(range(256)) * 99, ".hidden": b"", "lost+found.txt": b"mine"}


@pytest.fixture
def node(estate, tmp_path):
    program("restic")
    estate.platform("""
        durability:
          recoverable: {keep: 2}
          irreplaceable: {repository: "s3:https://s3.example.com/b"}
        backup: {secret: credentials}""")
    estate.project(
        "app",
        """
        secrets: {credentials: {filled: true}}
        claims:
          files: {size: 1Gi, durability: recoverable}
          precious: {size: 1Gi, durability: irreplaceable}
          db:
            size: 1Gi
            durability: recoverable
            dump: {workload: db, command: [sh, -c, 'printf %s "$1"; cat "$DB/rows"', sh, "$HOME;'"]}
        workloads:
          db: {image: i, env: {DB: /db}, mounts: {/db: {claim: db}}}
        """,
    )
    return Node(tmp_path / "node")


def snapshots(node, claim):
    repository = node.claim(f"{claim}-backup") / "restic"
    command = ["restic", "snapshots", "--json", "--no-cache", "--insecure-no-password"]
    listed = subprocess.run([*command, "-r", repository], capture_output=True, check=True)
    return [snapshot["short_id"] for snapshot in json.loads(listed.stdout)]


def restore(estate, *arguments):
    return yaml.safe_load(estate.ok("restore", *arguments).out)


def test_files_come_back_byte_for_byte_and_keep_counts_across_hosts(estate, node):
    backup = estate.objects()["CronJob/app/files-backup"]
    folder = write_files(node.claim("files"), FILES)
    (folder / "lost+found").mkdir()
    for run in (b"1", b"2", b"3"):
        (folder / "run").write_bytes(run)
        assert node.run(backup), node.log
    older, _ = snapshots(node, "files")

    (node.claim("drill") / "lost+found").mkdir()
    assert node.run(restore(estate, "app/files", "--into", "drill")), node.log
    assert files_in(node.claim("drill")) == FILES | {"run": b"3"}
    assert (node.claim("drill") / "lost+found").is_dir()

    (folder / "newer").write_bytes(b"unsaved")
    assert not node.run(restore(estate, "app/files"))
    assert "not empty" in node.log
    assert files_in(folder) == FILES | {"run": b"3", "newer": b"unsaved"}

    assert node.run(restore(estate, "app/files", "--snapshot", older, "--overwrite")), node.log
    assert files_in(folder) == FILES | {"run": b"2"}


def test_an_emptied_claim_pushes_no_snapshot_out(estate, node):
    (node.claim("files") / "lost+found").mkdir()
    assert node.run(estate.objects()["CronJob/app/files-backup"])
    assert files_in(node.claim("files-backup")) == {}


def test_the_offsite_copy_has_a_password_and_serves_another_cluster(estate, node):
    write_files(node.claim("precious"), FILES)
    assert node.run(estate.objects()["CronJob/app/precious-backup"], only="offsite"), node.log
    address = "s3:https://s3.example.com/b/main/app/precious"
    command = ["restic", "snapshots", "--no-cache", "--insecure-no-password"]
    assert subprocess.run(
        [*command, "-r", node.repository(address)], capture_output=True
    ).returncode
    estate.edit("projects/app/project.yaml", "claims:", "cluster: new\nclaims:")
    job = restore(estate, "app/precious", "--repository", address, "--into", "moved")
    assert node.run(job), node.log
    assert files_in(node.claim("moved")) == FILES


def test_a_dump_is_saved_and_a_failed_one_saves_nothing(estate, node):
    backup = estate.objects()["CronJob/app/db-backup"]
    write_files(node.claim("db"), {"rows": b"1,2,3"})
    assert node.run(backup), node.log
    saved = snapshots(node, "db")
    (node.claim("db") / "rows").rename(node.claim("db") / "live")
    assert not node.run(backup)
    assert snapshots(node, "db") == saved
    assert node.run(restore(estate, "app/db")), node.log
    assert files_in(node.claim("db")) == {"dump": b"$HOME;'1,2,3", "live": b"1,2,3"}
    assert not node.run(restore(estate, "app/db"))

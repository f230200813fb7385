import pytest
import yaml

from tests.support.estates import pod


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["notes/uploads"], "add --env with one of: preview, dev"),
        (["notes"], "write notes/CLAIM"),
        (["note/uploads"], "did you mean 'notes'?"),
        (["data/postgre"], "did you mean 'postgres'?"),
        (["notes/uploads", "--env", "production"], "not in the environment"),
        (["notes/uploads", "--env", "preview"], "has no backup"),
        (["notes/thumbnails", "--env", "dev"], "has no backup"),
        (["notes/uploads", "--env", "dev", "--overwrite"], "set 'paused: true'"),
        (["data/archive", "--offsite"], "no repository off the cluster"),
        (["data/archive", "--snapshot", "x; rm"], "is not a snapshot"),
        (["data/archive", "--into", "archive-backup"], "cannot restore into"),
    ],
)
def test_refusals(estate, arguments, words):
    result = estate.copy("full").run("restore", *arguments)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_the_job_runs_as_the_paused_workloads_user(estate):
    estate.copy("starter").edit("projects/data/project.yaml", "user:", "paused: true\n    user:")
    job = yaml.safe_load(estate.ok("restore", "data/postgres", "--overwrite").out)
    assert (job["kind"], job["metadata"]["namespace"]) == ("Job", "data-system")
    assert pod(job)["securityContext"]["runAsUser"] == 999
    assert "affinity" not in pod(job)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ([], "uploads-restore-2f8b60cd"),
        (
            ["--into", "drill", "--offsite", "--snapshot", "4f2a", "--overwrite"],
            "uploads-restore-4d08c365",
        ),
    ],
)
def test_a_request_has_the_job_name_that_the_first_release_gave_it(estate, arguments, name):
    result = estate.copy("full").ok("restore", "notes/uploads", "--env", "dev", *arguments)
    assert yaml.safe_load(result.out)["metadata"]["name"] == name

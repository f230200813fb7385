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
        (["data/archive", "--snapshot", "x; rm"], "is no snapshot"),
        (["data/archive", "--into", "archive-backup"], "cannot restore into"),
    ],
)
def test_refusals(estate, arguments, words):
    result = estate.copy("full").run("restore", *arguments)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_the_job_runs_as_the_paused_workloads_user(estate):
    estate.copy("starter").edit("projects/data/project.yaml", "user:", "paused: true\n    user:")
    result = estate.ok("restore", "data/postgres", "--overwrite")
    job = yaml.safe_load(result.out)
    assert (job["kind"], job["metadata"]["namespace"], result.err) == ("Job", "data-system", "")
    assert pod(job)["securityContext"]["runAsUser"] == 999
    assert "affinity" not in pod(job)

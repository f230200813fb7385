"""`backup-reduced` is judged on the backup that will run."""

import pytest

SPEC = """
claims:
  files: {size: 1Gi, durability: recoverable, backup: {%s}}
  other: {size: 1Gi, durability: reconstructible}
workloads: {web: {image: i, mounts: {/srv: {claim: files}}}}
patches: [%s]
"""


def patch(spec):
    return f"{{target: CronJob/files-backup, merge: {{spec: {spec}}}}}"


def in_pod(spec):
    return patch(f"{{jobTemplate: {{spec: {{template: {{spec: {spec}}}}}}}}}")


def keeping(count):
    return in_pod(f"{{containers: [{{name: local, env: [{{name: KEEP, value: '{count}'}}]}}]}}")


def reductions(estate, before, after):
    estate.project("app", before).ok("build")
    estate.commit()
    findings = estate.project("app", after).diff()["findings"]
    assert {(each["code"], each["severity"]) for each in findings} <= {("backup-reduced", "error")}
    return "".join(each["message"].partition(": ")[2] for each in findings)


@pytest.mark.parametrize(
    ("terms", "patches", "said"),
    [
        ("", patch("{suspend: true}"), "its backups stop."),
        ("", patch("{schedule: '0 0 30 2 *'}"), "its backups stop."),
        ("", patch("{jobTemplate: {spec: {suspend: true}}}"), "its backups stop."),
        ("", patch("{jobTemplate: {spec: {parallelism: 0}}}"), "its backups stop."),
        ("", in_pod("{containers: [{name: local, command: ['true']}]}"), "its backups stop."),
        (
            "",
            in_pod("{volumes: [{name: claim, persistentVolumeClaim: {claimName: other}}]}"),
            "its backups stop.",
        ),
        (
            "",
            in_pod("{volumes: [{name: snapshots, persistentVolumeClaim: {claimName: other}}]}"),
            "its repository changes.",
        ),
        ("", keeping(1), "the next run keeps 1 snapshot of 14."),
        ("schedule: '* 3 * * *'", "", "its snapshots reach back 14 minutes, not 14 days."),
        ("schedule: '0 */6 * * *', keep: 28", "", "its snapshots reach back 7 days, not 14 days."),
        ("schedule: '@yearly'", "", "up to 366 days pass between two backups."),
        ("schedule: '0 */6 * * *', keep: 56", "", ""),
        ("schedule: '30 1 * * *'", "", ""),
        ("schedule: '@weekly'", "", ""),
        ("keep: 1", keeping(14), ""),
        ("", patch("{successfulJobsHistoryLimit: 1}"), ""),
    ],
)
def test_edits_of_our_cron_job(estate, terms, patches, said):
    assert reductions(estate, SPEC % ("", ""), SPEC % (terms, patches)) == said


def test_a_dump_that_is_paused_with_its_database_is_not_reduced_unless_it_stays_so(estate):
    running = SPEC.replace("backup:", "dump: {workload: web, command: [x]}, backup:")
    paused = running.replace("image: i", "image: i, paused: true") % ("", "")
    assert reductions(estate, running % ("", ""), paused) == ""
    assert (
        reductions(estate, paused, running % ("", patch("{suspend: true}"))) == "its backups stop."
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "id"),
    [
        (
            "backups/volsync.yaml.j2",
            '"{{ backup.keep }}"',
            '"2"',
            "PersistentVolumeClaim/photos/originals",
        ),
        ("backups/k8up.yaml.j2", "{{ value }}", "another", "PersistentVolumeClaim/photos/albums"),
        (
            "projects/orders/database.yaml.j2",
            "immediate: true",
            "suspend: true",
            "Cluster/orders/orders",
        ),
    ],
)
def test_edits_of_an_operators_objects(estate, file, old, new, id):
    estate.copy("operators").commit()
    findings = estate.edit(file, old, new).diff()["findings"]
    assert {(each["code"], each["id"]) for each in findings if each["severity"] == "error"} == {
        ("backup-reduced", id)
    }

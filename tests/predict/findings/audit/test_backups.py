"""What `render audit` says backs up each piece of data."""


def backups(report, cluster):
    return {each["id"]: each["backedUpBy"] for each in report["data"] if each["cluster"] == cluster}


def test_operators_count_while_they_run(estate):
    report = estate.copy("operators").run("audit", "--format=json").json
    assert backups(report, "east") == {
        "Cluster/orders/orders": ["ScheduledBackup/orders/orders"],
        "PersistentVolumeClaim/photos/albums": ["Schedule/photos/albums"],
        "PersistentVolumeClaim/photos/originals": ["ReplicationSource/photos/originals"],
    }
    assert backups(report, "west")["PersistentVolumeClaim/photos/originals"] == []


def test_our_cron_jobs_count_for_claims_stateful_sets_and_releases(estate):
    estate.project(
        "app",
        """
        claims:
          files: {size: 1Gi, durability: recoverable}
          stopped: {size: 1Gi, durability: recoverable}
        workloads:
          db:
            kind: StatefulSet
            image: i
            mounts: {/d: {claim: data}}
            claimTemplates: {data: {size: 1Gi, durability: recoverable}}
        releases:
          bare: {chart: "oci://h/c", version: 1.0.0}
          wiki:
            {chart: "oci://h/c", version: 1.0.0, durability: recoverable, claims: {p: {size: 1Gi}}}
        patches: [{target: CronJob/stopped-backup, merge: {spec: {suspend: true}}}]""",
    ).ok("build")
    lines = {line.split()[0]: line for line in estate.run("audit").out.splitlines() if line.strip()}
    for name, ending in {
        "PersistentVolumeClaim/app/files": "backed up by CronJob/files-backup",
        "PersistentVolumeClaim/app/files-backup": "holds backups",
        "PersistentVolumeClaim/app/stopped": "no backup seen",
        "PersistentVolumeClaim/app/data-db-0": "backed up by CronJob/data-db-0-backup",
        "HelmRelease/app/wiki": "backed up by CronJob/p-backup",
        "HelmRelease/app/bare": "no backup seen",
    }.items():
        assert lines[name].endswith(ending)


def test_a_hand_written_cron_job_counts_if_it_says_that_it_saves(estate):
    job = """
        ---
        apiVersion: batch/v1
        kind: CronJob
        metadata: {name: %s}
        spec:
          schedule: "@daily"
          jobTemplate:
            spec:
              template:
                spec:
                  containers: [{name: c, image: %s, volumeMounts: [{name: v, mountPath: /v}]}]
                  volumes: [{name: v, persistentVolumeClaim: {claimName: files}}]"""
    jobs = job % ("nightly", "restic/restic") + job % ("cleanup", "busybox")
    spec = (
        "claims: {files: {size: 1Gi, durability: recoverable, backup: false}}\nmanifests: [j.yaml]"
    )
    estate.project("app", spec).write({"projects/app/j.yaml": jobs}).ok("build")
    found = backups(estate.run("audit", "--format=json").json, "main")
    assert found == {"PersistentVolumeClaim/app/files": ["CronJob/app/nightly"]}

"""Backup terms on a claim and on the Platform, the warnings about them, and the alerts."""

import re
import shutil
import subprocess

import pytest
import yaml

from tests.support.commands import write_files
from tests.support.estates import notes, pod

HOUR, DAY = 3600, 24 * 3600


def claim(estate, fields="", rest=""):
    body = f"claims:\n  data: {{size: 10Gi, durability: recoverable, {fields}}}\n{rest}"
    return estate.project("app", "secrets: {s: {filled: true}}\n" + body)


def warnings(estate):
    return re.findall(r"(?m)^warning: \S+ (.*) \[backup\]$", estate.ok("build").err)


def test_a_claims_terms_win_over_its_class_and_that_over_the_platform(estate):
    estate.platform("""
        durability: {recoverable: {keep: 5}}
        backup:
          {schedule: "@weekly", keep: 3, className: bulk, timeZone: Europe/Berlin,
           resources: {cpu: 1}, limits: {memory: 100Mi}}""")
    objects = claim(estate).objects()
    job = objects["CronJob/app/data-backup"]
    assert (job["spec"]["schedule"], job["spec"]["timeZone"]) == ("@weekly", "Europe/Berlin")
    assert pod(job)["containers"][0]["resources"] == {
        "requests": {"cpu": "1", "memory": "100Mi"},
        "limits": {"memory": "100Mi"},
    }
    assert notes(objects["PersistentVolumeClaim/app/data"])["gitops-render/backup-keep"] == "5"
    assert objects["PersistentVolumeClaim/app/data-backup"]["spec"]["storageClassName"] == "bulk"

    objects = claim(estate, 'backup: {schedule: "0 */6 * * *", keep: 28, className: b}').objects()
    job = objects["CronJob/app/data-backup"]
    assert job["spec"]["schedule"] == "0 */6 * * *"
    assert {"name": "KEEP", "value": "28"} in pod(job)["containers"][0]["env"]
    assert objects["PersistentVolumeClaim/app/data-backup"]["spec"]["storageClassName"] == "b"


@pytest.mark.parametrize(
    ("default", "own", "size"),
    [
        ("100%", "", "10Gi"),
        ("200%", "", "20Gi"),
        ("125%", "", "12800Mi"),
        ("50Gi", "", "50Gi"),
        ("1Gi", "", "10Gi"),
        ("200%", "size: 1Gi", "1Gi"),
        ("50Gi", "size: 300%", "30Gi"),
    ],
)
def test_the_backup_claims_size(estate, default, own, size):
    objects = claim(estate.platform(f"backup: {{size: {default}}}"), f"backup: {{{own}}}").objects()
    store = objects["PersistentVolumeClaim/app/data-backup"]
    assert store["spec"]["resources"]["requests"]["storage"] == size


def test_keeping_fewer_on_a_claim_blocks(estate):
    claim(estate).ok("build")
    estate.commit()
    report = claim(estate, "backup: {keep: 2}").diff()
    assert [finding["code"] for finding in report["findings"]] == ["backup-reduced"]


@pytest.mark.parametrize(
    ("platform", "fields", "words"),
    [
        ("", "backup: {size: 15GB}", "did you mean '15Gi'?"),
        ("", "backup: {size: 0%}", "'0%' is not a quantity"),
        ("", "backup: {schedule: nightly}", "not a schedule"),
        ("", "backup: {kep: 3}", "did you mean 'keep'?"),
        ("backup: {timeZone: Europe/Berln}", "", "did you mean 'Europe/Berlin'?"),
        ("backup: {resources: {memory: 2Gi}, limits: {memory: 1Gi}}", "", "below the request"),
    ],
)
def test_bad_terms(estate, platform, fields, words):
    assert words in claim(estate.platform(platform), fields).errors()


@pytest.mark.parametrize(
    ("written", "address", "warning"),
    [
        ("s3:https://h/b/", "s3:https://h/b/main/app/data", ""),
        ("b2:bucket", "b2:bucket:/main/app/data", ""),
        ("rest:https://h/", "rest:https://h/main/app/data", "two folder levels"),
        ("rest:https://h, layout: nested", "rest:https://h/main/app/data", ""),
        ("rest:https://h/me, layout: flat", "rest:https://h/me/main_app_data", ""),
        ("rest:https://h/a/b, layout: flat", "rest:https://h/a/b/main_app_data", "adds one"),
        ("sftp:me@h:/b", "sftp:me@h:/b/main/app/data", "passwd entry"),
        ("rclone:far:b", "rclone:far:b/main/app/data", "not in restic's image"),
    ],
)
def test_addresses_and_what_they_need(estate, written, address, warning):
    estate.platform(
        f"durability: {{recoverable: {{repository: {written}}}}}\nbackup: {{secret: s}}"
    )
    offsite = pod(claim(estate).objects()["CronJob/app/data-backup"])["containers"][1]
    assert offsite["env"][0] == {"name": "RESTIC_REPOSITORY", "value": address}
    assert [warning in cause for cause in warnings(estate)] == [True] * bool(warning)
    estate.edit("platform.yaml", "secret: s", "secret: s, image: registry.example.com/ours:1")
    assert bool(warnings(estate)) == bool(warning and written.startswith("rest:"))


@pytest.mark.parametrize(
    ("workload", "fields", "is_warned"),
    [
        ("image: postgres", "", True),
        ("image: 'registry.example.com:5000/mirror/mariadb:11@sha256:ab'", "", True),
        ("image: mcr.microsoft.com/mssql/server:2022-latest", "", True),
        ("image: postgres", "dump: {workload: db, command: [x]}", False),
        ("image: postgres", "backup: false", False),
        ("image: postgres, schedule: '@daily'", "", False),
        ("image: postgres/postgres-exporter", "", False),
    ],
)
def test_a_running_database_wants_a_dump(estate, workload, fields, is_warned):
    claim(estate, fields, f"workloads: {{db: {{{workload}, mounts: {{/d: {{claim: data}}}}}}}}")
    assert ["a copy of its files" in cause for cause in warnings(estate)] == [True] * is_warned


def test_a_quota_on_limits_wants_them(estate):
    quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {%s: 8Gi}}}"
    claim(estate, "", "manifests: [../../q.yaml]").write({"q.yaml": quota % "limits.memory"})
    assert warnings(estate) == ["ResourceQuota/q refuses the backup Pod, which has no memory limit"]
    assert warnings(estate.platform("backup: {limits: {memory: 1Gi}}")) == []


def test_monitoring_adds_the_alerts(estate):
    assert "PrometheusRule/app/data-backup" not in claim(estate).objects()
    estate.platform("monitoring: {labels: {release: prometheus}}")
    rule = estate.objects()["PrometheusRule/app/data-backup"]
    assert rule["metadata"]["labels"]["release"] == "prometheus"
    overdue, filling = (alert["expr"] for alert in rule["spec"]["groups"][0]["rules"])
    assert 'last_successful_time{namespace="app", cronjob="data-backup"}' in overdue
    assert overdue.endswith(f"> {30 * HOUR}") and filling.endswith(f"[{30 * HOUR}s:1m])) > 85")


@pytest.mark.skipif(not shutil.which("promtool"), reason="it is in Debian's prometheus")
def test_prometheus_raises_the_alerts_when_due_and_not_before(estate, tmp_path):
    rule = claim(estate.platform("monitoring: {}")).objects()["PrometheusRule/app/data-backup"]
    job = '{namespace="app", cronjob="data-backup"}'
    store = '{namespace="app", persistentvolumeclaim="data-backup", node="a"}'

    def case(series, **firing_at):
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "5m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [
                {
                    "expr": query,
                    "eval_time": time[1:],
                    "exp_samples": [{"labels": f'{{alertname="{n}"}}', "value": 1} for n in names],
                }
                for time, names in firing_at.items()
            ],
        }

    def measured_once(free):
        return {
            f"kubelet_volume_stats_available_bytes{store}": str(free),
            f"kubelet_volume_stats_capacity_bytes{store}": "100",
        }

    created = {f"kube_cronjob_created{job}": f"{HOUR}+0x450"}
    succeeded = {f"kube_cronjob_status_last_successful_time{job}": f"{3 * HOUR}+0x450"}
    tests = [
        case(created | succeeded | measured_once(20), _32h=[], _34h=["BackupOverdue"]),
        case(created | measured_once(10), _20h=["BackupClaimFilling"], _32h=["BackupOverdue"]),
        case({}, _32h=["BackupOverdue"]),
    ]
    suite = {"rule_files": ["rules.yaml"], "evaluation_interval": "15m", "tests": tests}
    write_files(tmp_path, {"rules.yaml": yaml.dump(rule["spec"]), "suite.yaml": yaml.dump(suite)})
    command = ["promtool", "test", "rules", tmp_path / "suite.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

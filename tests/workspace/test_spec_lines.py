"""A finding on a rendered object names the line that caused it."""

import shutil

import pytest

from render.workspace import spec_lines
from tests.support.commands import git
from tests.support.stages import PLATFORM, SHOP, SPEC, release, released, set_in

PINNED = f"pins/prod/shop/files/{SPEC}"
PROD = "  prod:\n"


def causes(estate, side="head"):
    """Give the file and the text of each line that a warning or an error points at."""
    found = set()
    for finding in estate.diff()["findings"]:
        is_rendered = "entry:" not in finding["id"]
        if is_rendered and finding["severity"] != "note" and finding["code"] != "stage-skipped":
            assert finding["spec"], finding
            file, line, _ = finding["spec"].split(":")
            in_base = side == "base" and git(estate.root, "show", f"HEAD:{file}")
            text = in_base or (estate.root / file).read_text()
            found.add((file, text.splitlines()[int(line) - 1].strip()))
    return found


def promoted(estate):
    for stage in ("staging", "prod"):
        estate.ok("promote", "shop", "--to", stage)
    return estate


@pytest.fixture
def live(estate):
    return released(estate)


def test_a_renamed_claim_is_one_error_at_its_line(live):
    live.edit(SPEC, "uploads", "files")
    assert causes(live, "base") == {(SPEC, "uploads:")}
    text = live.run("diff").out
    assert text.count("error[") == 1
    assert f"{SPEC}:5:3" in text
    assert f"::error file={SPEC},line=5" in live.run("diff", "--format=github").out


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("size: 1Gi", "size: 500Mi", "size: 500Mi"),
        ("y: recoverable", "y: reconstructible", "durability: reconstructible"),
        ("1Gi\n", "2Gi\n    className: fast\n", "className: fast"),
        ("1Gi\n", "1Gi\n    backup: {keep: 1}\n", "backup: {keep: 1}"),
        ("1Gi\n", "1Gi\n    backup: false\n", "backup: false"),
        ("\nclaims:", "\nnamespace: {name: store}\nclaims:", "namespace: {name: store}"),
        ("\nclaims:", "\nenabled: false\nclaims:", "enabled: false"),
        ("\nclaims:", "\ncluster: edge\nclaims:", "cluster: edge"),
        (
            PROD,
            "  dev: {claims: {uploads: {size: 9Mi}}}\n" + PROD,
            "dev: {claims: {uploads: {size: 9Mi}}}",
        ),
        (
            PROD,
            "  dev: {claims: null, workloads: null}\n" + PROD,
            "dev: {claims: null, workloads: null}",
        ),
    ],
)
def test_an_edit_of_the_spec_is_found(live, old, new, line):
    assert causes(live.edit(SPEC, old, new)) == {(SPEC, line)}


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("cluster: lab}", "cluster: edge}", "dev: {cluster: edge}"),
        ("lab}", "lab, namespaceSuffix: -dev}", "dev: {cluster: lab, namespaceSuffix: -dev}"),
        ("lab}", "lab, ephemeral: true}", "dev: {cluster: lab, ephemeral: true}"),
        (
            "environments:",
            "storage: {className: fast}\nenvironments:",
            "storage: {className: fast}",
        ),
        (
            "environments:",
            "durability:\n  recoverable: {keep: 1}\nenvironments:",
            "recoverable: {keep: 1}",
        ),
    ],
)
def test_an_edit_of_the_platform_is_found(live, old, new, line):
    assert causes(live.edit("platform.yaml", old, new)) == {("platform.yaml", line)}


def test_a_pinned_stage_points_into_its_pin(live):
    promoted(live.edit(SPEC, "9Gi", "8Gi"))
    assert causes(live) == {(PINNED, "claims: {uploads: {size: 8Gi}}")}
    set_in(live, "prod", "claims.uploads.size=7Gi")
    assert causes(live) == {("pins/prod/shop/pin.yaml", "size: 7Gi")}


def test_what_the_head_no_longer_has_is_found_in_the_base(estate):
    released(estate, other="")
    shutil.rmtree(estate.root / "projects/shop")
    assert causes(estate, "base") == {(SPEC, "name: shop")}
    git(estate.root, "restore", ".")
    estate.edit("platform.yaml", "  prod: {cluster: main, promoteFrom: staging}\n", "")
    estate.write({SPEC: estate.files()[SPEC].partition(b"environments:")[0]})
    assert causes(estate, "base") == {("platform.yaml", PLATFORM.splitlines()[-1].strip())}


def test_a_claim_document_a_manifest_and_a_replicas_claim(estate):
    claim = "apiVersion: render/v1\nkind: Claim\nname: logs\nproject: shop\nsize: 5Gi\n"
    manifest = """\
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: raw}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
        """
    estate.write({"projects/logs.yaml": claim + "durability: recoverable\n"})
    estate.write({"projects/shop/raw.yaml": manifest})
    body = """\
        manifests: [raw.yaml]
        workloads:
          db:
            kind: StatefulSet
            image: example.com/db:1
            claimTemplates:
              data: {size: 5Gi, durability: recoverable}
            mounts: {/data: {claim: data}}
        """
    released(estate, body)
    for file in ("projects/logs.yaml", "projects/shop/raw.yaml", SPEC):
        estate.edit(file, "5Gi", "4Gi")
    assert causes(estate) == {
        ("projects/logs.yaml", "size: 4Gi"),
        ("projects/shop/raw.yaml", "apiVersion: v1"),
        (SPEC, "data: {size: 4Gi, durability: recoverable}"),
    }


def test_only_projects_with_findings_and_those_they_name_are_read(estate, monkeypatch):
    shop = "secrets: {key: {copy: {from: vault}}}\n" + SHOP
    released(estate, shop, vault="secrets: {key: {filled: true}}", wiki="", blog="")
    release(estate.edit("projects/wiki/project.yaml", "wiki\n", "wiki\nowner: docs\n"))
    read, resolve = set(), spec_lines.resolve

    def resolving(found, problems):
        read.update(found.projects, *found.pinned.values())
        return resolve(found, problems)

    monkeypatch.setattr(spec_lines, "resolve", resolving)
    assert causes(estate.edit(SPEC, "1Gi", "1Mi")) == {(SPEC, "size: 1Mi")}
    assert read == {"shop", "vault"}


def test_a_base_whose_specs_are_broken_does_not_stop_the_verdict(live):
    live.edit("platform.yaml", "environments:", "environments: [").commit()
    live.edit("platform.yaml", "environments: [", "environments:").edit(SPEC, "1Gi", "1Mi")
    assert causes(live) == {(SPEC, "uploads:")}


def test_an_override_in_an_environment_file(estate):
    text = "apiVersion: render/v1\nkind: Environment\nname: edge\ncluster: edge\n"
    released(estate.write({"environments/edge.yaml": text}))
    override = "shop: {claims: {uploads: {size: 1Mi}}}"
    estate.write({"environments/edge.yaml": f"{text}overrides:\n  {override}\n"})
    assert causes(estate) == {("environments/edge.yaml", override)}


def test_a_claim_that_a_chart_makes(estate):
    body = """\
        releases:
          db:
            chart: oci://example.com/db
            version: 1.0.0
            durability: recoverable
            claims:
              data-db-0:
                size: 1Gi
                backup: {keep: 30}
        """
    released(estate, body).edit(SPEC, "keep: 30", "keep: 3")
    assert causes(estate) == {(SPEC, "backup: {keep: 3}")}

"""The script that derives Kubernetes' types, and the file that it has written."""

import json
import zipfile

from scripts.kubernetes_types import TARGET, as_text, derive, read_releases


def served(version):
    return {"x-kubernetes-group-version-kind": [{"group": "", "version": version, "kind": "Pod"}]}


def test_the_newest_structure_is_kept_and_no_description(tmp_path):
    ports = {"type": "array", "x-kubernetes-list-map-keys": ["port"]}
    fields = {"description": {"type": "string"}, "ports": ports}
    described = {name: field | {"description": "text"} for name, field in fields.items()}
    releases = {
        8: {"Old": served("v1beta1")},
        9: {"Old": served("v1beta1")},
        10: {"Pod": served("v1") | {"description": "text", "properties": described}},
    }
    with zipfile.ZipFile(tmp_path / "schemas.whl", "w") as wheel:
        for minor, types in releases.items():
            path = f"schemas/v1.{minor}.0-local-strict/_definitions.json"
            wheel.writestr(path, json.dumps({"$defs": types}))

    written = json.loads(as_text(derive(read_releases(tmp_path / "schemas.whl"))))

    assert written["about"]["release"] == "1.10"
    assert (written["kinds"], written["removed"]) == ({"v1 Pod": "Pod"}, {"v1beta1 Pod": "1.9"})
    assert written["types"] == {"Pod": {"properties": fields}}


def test_the_shipped_file_is_in_the_scripts_form():
    text = TARGET.read_text(encoding="utf-8")
    assert as_text(json.loads(text)) == text

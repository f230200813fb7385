"""Read an estate: its Platform, its specs, and the pins of its promoted environments."""

import os
import subprocess
import sys

import pytest

from tests.support.estates import pod

FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "empty-documents": lambda text: f"---\n# nothing\n---\n{text}---\n...\n".encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "trailing-space": lambda text: text.replace("\n", " \t\n").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_same_tree(estate, form):
    estate.copy("full")
    for path in estate.root.rglob("*.yaml*"):
        if "rendered" not in path.parts:
            path.write_bytes(FORMS[form](path.read_text()))
    estate.ok("build", "--check")


def test_yml_litter_and_blank_sections(estate):
    estate.project("app", "claims:\n  # none yet\ndependsOn:\nx-note: 1")
    (estate.root / "projects/app/project.yaml").rename(estate.root / "projects/app/App.YML")
    estate.write({"projects/app/._App.yml": b"\0\5", "projects/.sops.yaml": "creation_rules: []"})
    assert "Namespace/app" in estate.objects()


@pytest.mark.parametrize("text", ["1.10", "0755", "on", "2024-01-02", "1e3", "true", "0x1F", "1_0"])
def test_a_scalar_stays_as_typed_where_text_is_wanted(estate, text):
    estate.project(
        "app",
        f"""
        namespace: {{labels: {{a: {text}}}}}
        configs: {{c: {{values: {{A: {text}}}}}}}
        workloads: {{w: {{image: i, args: [{text}], env: {{A: {text}}}}}}}
        environments: {{default: {{workloads: {{w: {{env: {{B: {text}}}}}}}}}}}
        patches: [{{target: Deployment/w, merge: {{metadata: {{labels: {{a: {text}}}}}}}}}]
        """,
    )
    objects = estate.objects()
    [container] = pod(objects["Deployment/app/w"])["containers"]
    [config] = (body for body in objects.values() if body["kind"] == "ConfigMap")
    assert [*container["args"], *(variable["value"] for variable in container["env"])] == [text] * 3
    assert config["data"] == {"A": text}
    assert objects["Namespace/app"]["metadata"]["labels"]["a"] == text
    assert objects["Deployment/app/w"]["metadata"]["labels"]["a"] == text


def test_the_same_bytes_whatever_the_locale_and_hash_seed(estate):
    estate.copy("fields").edit("projects/shop/project.yaml", "Sales", "Vertrieb Köln")
    outputs = {
        subprocess.run(
            [sys.executable, "-m", "render", "build", "--stdout", estate.root],
            env=os.environ | {"PYTHONHASHSEED": seed, "LC_ALL": locale, "PYTHONUTF8": "0"},
            capture_output=True,
            check=True,
        ).stdout
        for seed, locale in (("1", "C"), ("2", "C.UTF-8"), ("3", "POSIX"))
    }
    assert len(outputs) == 1
    assert "Köln".encode() in outputs.pop()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_bombs_are_refused_under_a_cap_on_memory_and_time(estate):
    aliases = "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
    estate.project("aliases", "x-0: &a0 x\n" + aliases).project("deep", "x-a: " + "[" * 10**6)
    estate.project("wide", "manifests: [m.j2]").project("large", "#" * 2**23)
    estate.write({"projects/wide/m.j2": "{% set a = 'xx' %}" + "{% set a = a ~ a %}" * 60})
    capped = 'ulimit -v 500000 && ulimit -t 20 && exec "$0" -m render build'
    done = subprocess.run(
        ["sh", "-c", capped, sys.executable], cwd=estate.root, capture_output=True
    )
    assert (done.returncode, done.stderr.count(b"[too-large]")) == (2, 4), done.stderr

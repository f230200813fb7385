"""The ways by which a Secret's value travels, from the files to every format."""

import pytest

from tests.predict.report.builders import config, documents, fleet, kustomization, manifest
from tests.support.commands import program, render, write_files

FROM_SECRET = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}
SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n  namespace: data\n"
COPY = """
resources: [objects.yaml, s.yaml]
replacements:
  - source: {kind: Secret, fieldPath: stringData.p}
    targets: [{select: {kind: ConfigMap}, fieldPaths: [data.level]}]
"""


def child(path="./child", **spec):
    pod = manifest("Pod", "p", spec={"containers": [{"name": "c", "image": "x"}]})
    made = kustomization("child", path, **spec)
    return {"data/child.yaml": documents(made), "child/pod.yaml": documents(pod)}


def generated(source, content=""):
    generator = f"secretGenerator: [{{name: g, namespace: data, envs: [{source}]}}]"
    return {"data/kustomization.yaml": f"resources: [objects.yaml]\n{generator}", "data/e": content}


ARGUMENT = '- {op: add, path: /spec/containers/0/args, value: ["--password=${PW}"]}'
SUBSTITUTED = {
    "a child's patches": child(patches=[{"target": {"kind": "Pod"}, "patch": ARGUMENT}]),
    "a child's images": child(images=[{"name": "x", "newName": "${PW}/x"}]),
    "a child's path": child("x/${PW}"),
    "a name": {"data/named.yaml": documents(config("a-${PW}"))},
}
WRITTEN = {
    "replacements": {
        "data/kustomization.yaml": COPY,
        "data/s.yaml": SECRET + "stringData: {p: VALUE}",
    },
    "several lines in an env file": generated("e", 'KEY="-----BEGIN\nVALUE\n-----END"\n'),
    "a colon in an env file": generated("e", "PW: VALUE\n"),
    "envs for literals": generated("PW=VALUE"),
    "what looks like a variable": {"data/s.yaml": SECRET + 'stringData: {p: "a${VALUE}b"}'},
    "data under metadata": {"data/s.yaml": SECRET + "  data:\n    p: VALUE"},
    "no space after the colon": {"data/s.yaml": SECRET + "stringData: {p:VALUE}"},
}


def everything_printed(folder, variable, added):
    program("kustomize")
    variables = manifest("Secret", "vars", "flux-system", stringData={"PW": variable})
    base = fleet(config(level="info"), postBuild=FROM_SECRET)
    base["clusters/main/vars.yaml"] = documents(variables)
    write_files(folder / "a", base)
    write_files(folder / "b", base | added)
    formats = ("markdown", "json", "github")
    result = render("diff", "a", "b", *(f"--save={name}:{name}" for name in formats), cwd=folder)
    assert "nothing changes" not in result.out
    saved = ((folder / name).read_text(encoding="utf-8") for name in formats)
    return "".join([result.out, result.err, *saved])


@pytest.mark.parametrize("value", ["hunter2", "qux"])
@pytest.mark.parametrize("way", SUBSTITUTED)
def test_a_substituted_value_is_not_printed(tmp_path, way, value):
    assert value not in everything_printed(tmp_path, value, SUBSTITUTED[way])


def test_what_looks_like_a_variable_is_not_printed_where_variables_are_unseen(tmp_path):
    unseen = {"data/s.yaml": SECRET + 'stringData: {p: "${hunter2}"}'}
    base = fleet(config(level="info"), postBuild=FROM_SECRET)
    write_files(tmp_path / "a", base)
    write_files(tmp_path / "b", base | unseen)
    printed = render("diff", "a", "b", cwd=tmp_path).out
    assert "a variable in a Secret may come from" in printed
    assert "hunter2" not in printed


@pytest.mark.parametrize("value", ["hunter2", "swordfish"])
@pytest.mark.parametrize("way", WRITTEN)
def test_a_value_that_is_copied_or_misplaced_is_not_printed(tmp_path, way, value):
    added = {path: text.replace("VALUE", value) for path, text in WRITTEN[way].items()}
    assert value not in everything_printed(tmp_path, "unrelated", added)

"""The ways by which a Secret's value travels, from the files to every format."""

import pytest

from tests.predict.report.builders import claim, config, documents, fleet, kustomization, manifest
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
    "a child's variables": child(postBuild={"substitute": {"URL": "db://${PW}"}})
    | {"child/pod.yaml": documents(config("url", url="${URL}"))},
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
    kept = SECRET + "  annotations: {gitops-render/durability: kept}\n"
    base = fleet(config(level="info"), postBuild=FROM_SECRET)
    write_files(tmp_path / "a", base | {"data/s.yaml": kept + "stringData: {p: old}"})
    write_files(tmp_path / "b", base | {"data/s.yaml": kept + 'stringData: {p: "${hunter2}"}'})
    printed = render("diff", "a", "b", cwd=tmp_path).out
    assert "a variable in a Secret may come from" in printed
    assert "hunter2" not in printed


@pytest.mark.parametrize("value", ["hunter2", "swordfish"])
@pytest.mark.parametrize("way", WRITTEN)
def test_a_value_that_is_copied_or_misplaced_is_not_printed(tmp_path, way, value):
    added = {path: text.replace("VALUE", value) for path, text in WRITTEN[way].items()}
    assert value not in everything_printed(tmp_path, "unrelated", added)


def test_a_short_value_hides_nothing_that_it_does_not_reach(tmp_path):
    def side(name, tag, *objects):
        settings = config(redis="redis://r/${DB}", image=f"nginx:{tag}")
        variables = manifest("Secret", "vars", "flux-system", stringData={"DB": "2"})
        files = fleet(settings, *objects, postBuild=FROM_SECRET)
        write_files(tmp_path / name, files | {"clusters/main/vars.yaml": documents(variables)})

    side("a", "1.2.1", claim())
    side("b", "2.1.2")
    printed = render("diff", "a", "b", cwd=tmp_path).out
    assert all(text in printed for text in ("nginx:2.1.2", "2Gi of data", "redis://r/(hidden)"))


def chart_report(folder, secret, lines, values=None, **spec):
    """The report on a chart that gains lines in its ConfigMap, and has a Secret's values."""
    program("helm")
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    chart = {"spec": {"chart": "./chart", "reconcileStrategy": "Revision", "sourceRef": source}}
    values_from = [{"kind": "Secret", "name": "values"}]
    fields = {"interval": "1h", "chart": chart, "valuesFrom": values_from, "values": values or {}}
    files = fleet(
        manifest("Secret", "values", stringData={"values.yaml": documents(secret)}),
        manifest("HelmRelease", "app", api="helm.toolkit.fluxcd.io/v2", spec=fields),
        **spec,
    )
    variables = manifest("Secret", "vars", "flux-system", stringData={"PW": "qux"})
    files["clusters/main/vars.yaml"] = documents(variables)
    files["chart/Chart.yaml"] = "apiVersion: v2\nname: app\nversion: 1.0.0\n"
    template = documents(config("app", a="b"))
    write_files(folder / "a", files | {"chart/templates/config.yaml": template})
    added = "".join(f"  {line}\n" for line in lines)
    write_files(folder / "b", files | {"chart/templates/config.yaml": template + added})
    return render("diff", "a", "b", cwd=folder).out


def test_a_chart_does_not_show_a_password_of_symbols_alone(tmp_path):
    lines = ['url: "db://{{ .Values.password }}"', "sum: {{ sha1sum .Values.password }}"]
    printed = chart_report(tmp_path, {"password": "!@#%^&*()_+~"}, lines)
    assert "+   sum: (hidden, new value)" in printed
    assert "!@#" not in printed


def test_an_error_on_a_charts_output_does_not_quote_a_key_made_from_a_secret(tmp_path):
    lines = ["{{ upper .Values.password }}: x", "{{ upper .Values.password }}: y"]
    printed = chart_report(tmp_path, {"password": "hunter2"}, lines)
    assert "may show a Secret's value" in printed
    assert "HUNTER2" not in printed


def test_a_chart_hides_a_short_value_only_where_it_writes_it(tmp_path):
    lines = ['image: "nginx:{{ .Values.tag }}"', 'replicas: "{{ .Values.replicas }}"']
    printed = chart_report(tmp_path, {"replicas": 1}, lines, {"tag": "1.27.0"})
    assert "+   image: nginx:1.27.0" in printed
    assert "+   replicas: (hidden, new value)" in printed


def test_a_short_value_stays_hidden_from_a_variable_through_a_chart(tmp_path):
    lines = ['url: "{{ .Values.url }}"', 'loud: "{{ upper .Values.url }}"']
    printed = chart_report(tmp_path, {}, lines, {"url": "db://${PW}@a"}, postBuild=FROM_SECRET)
    assert "+   url: " in printed
    assert "qux" not in printed.lower()

import pytest

from render.flux.helm_release import ReleaseTarget
from render.kube.objects import object_id
from render.predict.build.helm.real_upgrade import as_in_real_upgrade
from render.predict.build.helm.template import HelmRun, template
from tests.support.charts import chart
from tests.support.commands import program
from tests.support.trees import secret

KEY = secret(stringData={"a": "old"})
TARGET = ReleaseTarget("app", "data", "data")
GIVES = {
    '(lookup "v1" "Secret" .Release.Namespace "key").data.a | b64dec': "old",
    '(lookup "v1" "Secret" (lower (print "DA" "TA")) $.Values.name).metadata.name': "key",
    '("key" | lookup "v1" "Secret" "data").kind': "Secret",
    'empty (lookup "v1" "Secret" "elsewhere" "other").data': "true",
    'empty (lookup "v1" "ConfigMap" "data" "key")': "true",
    "$.Release.Revision": "2",
}


@pytest.fixture(autouse=True)
def _needs_helm():
    program("helm")


def test_a_template_finds_the_releases_objects_and_no_others():
    lines = "".join(f"- {{{{ {expression} }}}}\n" for expression in GIVES)
    real = as_in_real_upgrade(
        chart({"templates/a.yaml": f"gives:\n{lines}"}), {object_id(KEY): KEY}, TARGET
    )
    output = template(HelmRun(real, b'{"name": "key"}', namespace="data")).templates.decode()
    assert [line[2:] for line in output.splitlines() if line.startswith("- ")] == [*GIVES.values()]


def test_a_chart_that_asks_for_none_of_them_is_not_run_again():
    asking = chart({"templates/a.yaml": '{{ lookup "v1" "ConfigMap" "data" "key" }}'})
    assert as_in_real_upgrade(asking, {object_id(KEY): KEY}, TARGET) is None

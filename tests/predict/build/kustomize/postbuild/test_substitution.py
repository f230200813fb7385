import base64

import pytest

from tests.support.loading import SYNC, bootstrap, built, kustomized, only, repository, verdict
from tests.support.trees import FLUX, MARK, claim, config, flux, release, secret, thing

ENCRYPTED = "ENC[AES256_GCM,data:AAAA,type:str]"
FROM_SETTINGS = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
FROM_SECRET = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}
NAMED = {"app/x.yaml": claim("${NAME:=plain}")}


def settings(notes=None, **data):
    return thing("v1", "ConfigMap", "vars", notes, "flux-system", data=data)


def private(**fields):
    return secret("vars", namespace="flux-system", **fields)


def value(text, files=None, post_build=None, **variables):
    files = {"app/x.yaml": config(value=text)} | (files or {})
    build = built(files, postBuild=post_build or {"substitute": variables})
    return only(build).body["data"]["value"]


@pytest.mark.parametrize(
    ("text", "variable", "result"),
    [
        ("${X}", "3", 3),
        ("${X}", "true", True),
        ("${X}", "off", False),
        ("${X}", "", None),
        ("${X}", '"3"', "3"),
        ("${X}", "[a, b]", ["a", "b"]),
        ("${X}", "a # b", "a"),
        ("${X}", "a\nb\n", "ab"),
        ("${X}Gi", "3", "3Gi"),
        ("${X}\n", "3", "3\n"),
        ("${X} \N{PARTY POPPER}", "a: b", "a: b \N{PARTY POPPER}"),
        ("*.${X}", "a: b", "*.a: b"),
        ("it's: ${X}", "3", "it's: 3"),
    ],
)
def test_a_result_is_typed_by_the_quotes_that_flux_writes(text, variable, result):
    found = value(text, X=variable)
    assert (found, type(found)) == (result, type(result))


def test_a_value_that_breaks_the_yaml_fails_without_being_quoted():
    files = {"app/x.yaml": config(value="${X}")}
    failure = built(files, postBuild={"substitute": {"X": "hunter2: a: b"}}).cause
    assert "invalid YAML" in failure
    assert "hunter2" not in failure


def test_without_variables_nothing_is_substituted_unless_always():
    assert value("$${A:=b}", post_build={"substitute": {}}) == "$${A:=b}"
    assert value("${A:=b}", post_build={"substituteStrategy": "Always"}) == "b"


@pytest.mark.parametrize(("mark", "result"), [("disabled", "${X}"), ("Disabled", "a")])
def test_an_object_opts_out_in_lower_case_only(mark, result):
    files = {"app/x.yaml": config(notes={FLUX + "substitute": mark}, value="${X}")}
    assert value("", files, X="a") == result


def test_later_sources_win_and_inline_values_beat_them_all():
    sources = [settings(A="c", B="c", C="c"), private(data={"B": "cw==", "C": "cw=="})]
    post_build = {
        "substituteFrom": FROM_SETTINGS["substituteFrom"] + FROM_SECRET["substituteFrom"],
        "substitute": {"C": "i"},
    }
    assert value("${A}${B}${C}", {"clusters/main/v.yaml": sources}, post_build) == "csi"


def test_variables_come_from_wherever_they_are_applied():
    files = {
        "clusters/main/z.yaml": flux("outer"),
        "outer/x.yaml": flux("inner", postBuild={"substitute": {"B": "deep"}}),
        "inner/x.yaml": settings(A="${B}"),
    }
    assert value("${A}", files, FROM_SETTINGS) == "deep"


def test_an_invalid_name_fails_the_build():
    assert "not a valid name" in built(NAMED, postBuild={"substitute": {"a-b": "c"}}).cause


@pytest.mark.parametrize(
    "source",
    [None, private(stringData={"NAME": ENCRYPTED}, sops={"mac": ENCRYPTED}), private()],
    ids=["absent", "encrypted", "filled elsewhere"],
)
def test_an_unknown_variable_is_a_gap_and_the_rest_is_analysed(source):
    base = repository(NAMED | {"clusters/main/v.yaml": source}, postBuild=FROM_SECRET)
    build = built(base, postBuild=FROM_SECRET)
    assert [gap.subject for gap in build.gaps] == [only(build).id]
    name = "${NAME:=plain}" if source and "sops" in source else "plain"  # else the default is taken
    assert verdict(base, base | {"app/x.yaml": config()}).errors == {f"data-loss {name}"}


def test_an_encrypted_source_shows_which_names_it_lacks():
    source = private(stringData={"A": ENCRYPTED}, sops={"mac": ENCRYPTED})
    files = {"app/x.yaml": config(value="${B}"), "clusters/main/v.yaml": source}
    assert "B is not defined" in built(files, postBuild=FROM_SECRET).cause


def test_editing_an_encrypted_variable_that_names_an_object_is_not_passed_in_silence():
    def fleet(cipher):
        source = private(stringData={"NAME": cipher}, sops={"mac": cipher})
        return repository(NAMED | {"clusters/main/v.yaml": source}, postBuild=FROM_SECRET)

    assert verdict(fleet(ENCRYPTED), fleet(ENCRYPTED)).notes == set()
    judged = verdict(fleet(ENCRYPTED), fleet(ENCRYPTED.replace("AAAA", "BBBB")))
    assert "NAME" in judged.finding("not-analysed", "${NAME:=plain}").message


def test_an_encrypted_env_file_hides_its_values():
    files = {
        "clusters/main/vars/kustomization.yaml": """\
            secretGenerator: [{name: vars, namespace: flux-system, envs: [a.env]}]
            generatorOptions: {disableNameSuffixHash: true}
            """,
        "clusters/main/vars/a.env": f"NAME={ENCRYPTED}\nsops_mac={ENCRYPTED}\n",
    }
    assert "encrypted" in kustomized(NAMED | files, postBuild=FROM_SECRET).gaps[0].reason


def test_a_file_that_is_encrypted_whole_is_a_gap():
    whole = thing(ENCRYPTED, ENCRYPTED, ENCRYPTED, sops={"mac": ENCRYPTED})
    build = built({"app/x.yaml": claim(), "app/y.yaml": whole})
    assert (only(build).id.name, build.gaps[0].hides_objects) == ("pg", True)


def test_whatever_is_made_of_a_secret_is_handed_to_the_report():
    data = {"T": base64.b64encode(b"hunter2").decode(), "N": base64.b64encode(b"42").decode()}
    files = {"clusters/main/v.yaml": private(data=data)}
    files["app/x.yaml"] = thing("v1", "ConfigMap", "${T}", spec=["a-${T^^}", "${N}", "${NO:=open}"])
    judged = verdict({SYNC: bootstrap()}, repository(files, postBuild=FROM_SECRET)).verdict
    assert judged.secrets == {"hunter2", "42"}
    assert judged.substituted == {"hunter2", "HUNTER2", "42"}
    assert judged.substituted_in_names == {"hunter2"}


def test_a_secrets_variable_in_a_releases_values_file_is_read():
    values = {"values.yaml": "password: ${T}\npersistence: {size: 1Gi}\n"}
    files = {
        "clusters/main/v.yaml": private(stringData={"T": "hunter2"}),
        "app/values.yaml": thing("v1", "ConfigMap", "values", data=values),
        "app/x.yaml": release(valuesFrom=[{"kind": "ConfigMap", "name": "values"}]),
    }
    base = repository(files, postBuild=FROM_SECRET)
    assert verdict(base, base | {"app/x.yaml": None}).errors == {"release-uninstalled wiki"}


def test_a_variable_that_the_live_cluster_lacks_already_hides_no_loss():
    script = config(value="echo ${HOME}")
    base = repository({"app/x.yaml": [script, claim()]}, postBuild={"substitute": {"A": "b"}})
    assert verdict(base, base | {"app/x.yaml": script}).errors == {"data-loss pg"}
    new = base | {"app/y.yaml": config("new", value="${NEW}")}
    assert verdict(base, new).errors == {"build-fails app"}


def with_source(source, optional):
    post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars", "optional": optional}]}
    post_build["substitute"] = {"OTHER": "a"}
    return repository(NAMED | {"clusters/main/v.yaml": source}, postBuild=post_build)


@pytest.mark.parametrize(
    ("before", "after", "optional", "errors"),
    [
        (settings(NAME="pg"), settings(NAME="other"), False, {"data-loss pg"}),
        (settings(NAME="pg"), None, True, {"data-loss pg"}),
        (settings(NAME="pg"), None, False, {"build-fails app"}),
        (settings(MARK, NAME="pg"), None, False, set()),
        (
            settings(NAME="pg"),
            thing("example.com/v1", "Maker", "vars", None, "flux-system"),
            False,
            set(),
        ),
    ],
    ids=["edited", "optional removed", "required removed", "spared", "made by a controller"],
)
def test_a_change_to_the_source_of_variables(before, after, optional, errors):
    assert verdict(with_source(before, optional), with_source(after, optional)).errors == errors


@pytest.mark.parametrize(
    ("policy", "errors"),
    [
        ({"deletionPolicy": "Orphan"}, set()),
        ({"deletionPolicy": "Delete", "prune": False}, {"build-fails app"}),
    ],
)
def test_variables_go_with_their_kustomization_as_its_deletion_policy_says(policy, errors):
    files = NAMED | {
        "clusters/main/vars.yaml": flux("vars", **policy),
        "vars/x.yaml": private(stringData={"NAME": "pg", "A": "a", "B": "b"}),
    }
    base = repository(files, postBuild=FROM_SECRET)
    head = base | {"clusters/main/vars.yaml": None, "vars/x.yaml": None}
    assert verdict(base, head).errors == errors


def test_unknown_variables_are_one_note_and_only_when_they_are_new():
    def using(text):
        return repository({"app/x.yaml": claim(size=text)}, postBuild=FROM_SECRET)

    [note] = verdict(using("2Gi"), using("${A}${B}${C}")).verdict.findings
    assert "Not known either: the variable B and the variable C" in note.message
    assert verdict(using("${A}"), using("${A}") | {"app/y.yaml": config()}).verdict.complete

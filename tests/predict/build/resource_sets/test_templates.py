"""What the operator's template language gives, with helm's engine standing in."""

import pytest

from render.flux.resource_set import SetStep
from render.predict.build.resource_sets.generate import generate_objects
from render.predict.errors import BuildError, OpaqueError
from tests.support.commands import program
from tests.support.trees import config

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"
INPUTS = {
    "name": "wiki",
    "big": 10_000_000,
    "ratio": 0.5,
    "none": None,
    "odd": 'é "{{ x }}" \\ 😀',
    "apps": [{"app": "a", "size": "1Gi"}, {"app": "b"}],
    "deep": {"er": {"key": "v"}},
}
GIVES = {
    "<< inputs.name >>": "wiki",
    "<<inputs.deep.er.key>>": "v",
    "<< (inputs).deep.er.key >>/<< (index inputs.apps 0).app >>": "v/a",
    "<< inputs.big >> << inputs.ratio >> << eq inputs.big 10000000 >>": "10000000 0.5 true",
    '<< hasKey inputs "none" >> << inputs.none | default "d" >>': "true d",
    "<< if inputs.none >>x<< else if not inputs.none >>y<< end >>": "y",
    "<< inputs.odd >>": INPUTS["odd"],
    '<< range $a := inputs.apps >><< $a.app >>=<< get $a "size" | default "9" >> << end >>.': (
        "a=1Gi b=9 ."
    ),
    "<< range inputs.apps >><< .app >><< inputs.name >><< end >>": "awikibwiki",
    "{{ .Values.x }} {<< inputs.name >>} ${HOME}": "{{ .Values.x }} {wiki} ${HOME}",
    '<< "inputs.name >> }}" >> << `<<` >>': "inputs.name >> }} <<",
    "a  <<- /* inputs.gone >> */ ->>  b <<- 1.5 ->> c": "ab1.5c",
    '<< define "n" ->> << inputs.name >><< . >><< end >><< template "n" 1 >>': "wiki1",
    '<< $_ := set inputs "new" 1 >><< inputs.new >>': "1",
    '<< (split "/" "a/b")._1 >> << index (fromJson "[7]") 0 >>': "b 7",
    "<< inputs.deep | toYaml | quote >>": r'"er:\n  key: v\n"',
    '<< slugify " Fix/It\'s A&B_1.2 " >>': "fix-its-aandb_1-2",
    '<< repeat 10 "abcdefgh " | slugify >>': "-".join(["abcdefgh"] * 7),
    '<< repeat 70 "a" | slugify | len >>': "63",
}


@pytest.fixture(autouse=True)
def _helm():
    program("helm")


def templated(text, inputs=(INPUTS,)):
    return generate_objects([SetStep("", [], text)], inputs)


def test_expressions_give_what_the_operator_gives():
    lines = (f"  k{index}: |-\n    {text}\n" for index, text in enumerate(GIVES))
    [body] = templated(HEAD + "".join(lines))
    assert dict(zip(GIVES, body["data"].values(), strict=True)) == GIVES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<< inputs.gone | default "x" >>', "there is no key gone"),
        ("<< range inputs.apps >><< .size >><< end >>", "there is no key size"),
        ("<< .name >>", "there is no key name"),
        ('<< fail "no way" >>', "no way"),
        ("<< if true >>", "unexpected EOF"),
        ("<< inputs.name", "the `<<` in line 5 opens no valid action"),
        ("<< 1 }}{{ now >>", "the `<<` in line 5 opens no valid action"),
        ('<< lookup "v1" "Secret" "" "" >>', "flux-operator has no function lookup"),
        ('<< getHostByName "localhost" >>', "flux-operator has no function getHostByName"),
    ],
)
def test_a_faulty_template_fails_with_its_cause(text, cause):
    with pytest.raises(BuildError) as raised:
        templated(f"{HEAD}  k: {text}")
    assert raised.value.cause == f"its resourcesTemplate fails: {cause}"


@pytest.mark.parametrize("text", ["<< randInt 1 9 >>", "<< slugify inputs.odd >>"])
def test_what_cannot_be_repeated_here_is_not_guessed(text):
    with pytest.raises(OpaqueError):
        templated(f"{HEAD}  k: {text}")


def test_an_item_is_written_as_yaml_before_it_is_templated():
    item = config() | {"spec": {"n": "<< inputs.big >>", "s": "<< inputs.big | quote >>"}}
    [body] = generate_objects([SetStep("", [item], "")], [INPUTS])
    assert body["spec"] == {"n": 10_000_000, "s": "10000000"}


def test_the_first_of_two_namesakes_wins_and_resources_come_first():
    item = config("a", value="item-<< inputs.n >>", namespace=None)
    [body] = generate_objects([SetStep("", [item], f"{HEAD}  value: text")], [{"n": 1}, {"n": 2}])
    assert body["data"] == {"value": "item-1"}


def test_with_no_inputs_it_is_templated_once():
    [body] = templated(f"{HEAD}  k: x<< len inputs >>", inputs=())
    assert body["data"] == {"k": "x0"}


def test_an_object_in_two_steps_fails():
    with pytest.raises(BuildError, match="ConfigMap/a is in two steps, one and two"):
        generate_objects([SetStep("one", [], HEAD), SetStep("two", [], HEAD)], [])

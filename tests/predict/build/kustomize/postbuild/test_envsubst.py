import pytest
from hypothesis import given
from hypothesis import strategies as st

from render.predict.build.kustomize.postbuild.envsubst import SubstitutionError, Unknown, substitute

VALUES = {"A": "one.two.one", "UP": "LOUD", "EMPTY": "", "P": "a/b", "HIDDEN": Unknown.VALUE}


def expand(text):
    return substitute(
        text, lambda name, has_default: VALUES.get(name, "") if has_default else VALUES[name]
    )


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("x${UP}y${UP}", "xLOUDyLOUD"),
        ("$UP $ {UP} $", "$UP $ {UP} $"),
        ("$${UP} $$ $$$$ $$${UP}", "${UP} $ $$ $LOUD"),
        ("${NO:=a} ${NO:-b} ${NO=c} ${EMPTY:=d} ${UP:=e} ${NO:=}", "a b c d LOUD "),
        ("${NO:+a} ${UP:+a} ${NO:?b}", "a LOUD b"),
        ("${NO:=a-${UP}-${NO:-b}}", "a-LOUD-b"),
        ("${NO:=$$ \\/}", "$$ \\/"),
        ("${#UP} ${UP,} ${UP,,} ${A^} ${P^^}", "4 lOUD loud One.two.one A/B"),
        ("${A:4} ${A:4:3} ${A:99} ${A:x} ${A:8:99}", "two.one two  one.two.one one"),
        ("${A#*.} ${A##*.} ${A%.*} ${A%%.*} ${A#x}", "two.one one one.two one one.two.one"),
        ("${A#[^x]n?}", ".two.one"),
        ("${A/one/1} ${A//one/1} ${A/#one/1} ${A/%one/1}", "1.two.one 1.two.1 1.two.one one.two.1"),
        ("${A//./} ${P/\\//-} ${A/#one/}", "onetwoone a-b one.two.one"),
        ("${HIDDEN} ${HIDDEN:=a} ${UP:=${HIDDEN}}", "${HIDDEN} ${HIDDEN:=a} LOUD"),
    ],
)
def test_forms(text, result):
    assert expand(text) == result


@pytest.mark.parametrize(
    "text",
    [
        *("${", "${}", "${ A}", "${A", "${A-b}", "${A.b}", "${A:=b", "${A:}", "${A#}", "${A/b}"),
        *("${{ a }}", "${A:2:-1}", "${NO:=" * 200 + "}" * 200),
    ],
)
def test_malformed_forms_fail(text):
    with pytest.raises(SubstitutionError):
        expand(text)


def test_replacements_cannot_grow_without_end():
    with pytest.raises(SubstitutionError, match="larger"):
        expand("${A//o/" * 40 + "ooo" + "}" * 40)


@given(st.text(alphabet="${}:=-/\\#%^,A*[]", max_size=30))
def test_escaping_every_dollar_keeps_any_text(text):
    assert expand(text.replace("$", "$$")) == text

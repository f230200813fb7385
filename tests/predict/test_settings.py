import jsonschema
import pytest
import yaml

from render.kube.bundled import schema
from render.kube.diagnostics import InputError
from render.predict.settings import FILE, data_kinds, data_kinds_across
from tests.predict.report.builders import Files

TEXT = "dataKinds:\n  - {group: db.example.com, kind: Ledger}\n"
LEDGER = {("db.example.com", "Ledger")}


@pytest.mark.parametrize(("text", "kinds"), [(TEXT, LEDGER), ("", set()), ("dataKinds:", set())])
def test_kinds_are_read_as_the_schema_describes_them(text, kinds):
    assert data_kinds(Files({FILE: text})) == kinds
    jsonschema.validate(yaml.safe_load(text), schema("settings"))


@pytest.mark.parametrize("head", [{}, {FILE: "dataKinds: []"}])
def test_a_kind_that_the_change_drops_still_counts(head):
    kinds, (remark,) = data_kinds_across(Files({FILE: TEXT}), Files(head))
    assert kinds == LEDGER
    assert "Ledger.db.example.com" in remark


def test_a_broken_base_does_not_stop_the_change_that_mends_it():
    assert data_kinds_across(Files({FILE: "a: ["}), Files({FILE: TEXT})) == (LEDGER, [])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TEXT.replace("dataKinds", "datakinds"), "did you mean 'dataKinds'?"),
        (TEXT.replace(".com", ".com/v1"), "up to its '/'"),
        (TEXT.replace("group: db.example.com, ", ""), "has no 'group'"),
        (TEXT.replace("Ledger", "ledgers.db"), "is not a kind"),
        ("dataKinds: [Ledger]", "needs a group and a kind"),
        ("dataKinds: Ledger", "is not a list"),
        ("- Ledger", "not a mapping"),
    ],
)
def test_bad_settings_are_refused_with_their_place_as_by_the_schema(text, said):
    with pytest.raises(InputError, match=rf"^{FILE}:\d+:\d+: ") as refused:
        data_kinds(Files({FILE: text}))
    assert said in str(refused.value)
    assert not jsonschema.Draft202012Validator(schema("settings")).is_valid(yaml.safe_load(text))

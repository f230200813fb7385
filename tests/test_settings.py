import jsonschema
import pytest
import yaml

from render.diagnostics import InputError
from render.schema.sources import schema
from render.settings import FILE, Settings, read_settings, settings_across
from tests.support.commands import snapshot

TEXT = "dataKinds:\n  - {group: db.example.com, kind: Ledger}\n"
LEDGER = {("db.example.com", "Ledger")}


@pytest.mark.parametrize(("text", "kinds"), [(TEXT, LEDGER), ("", set()), ("dataKinds:", set())])
def test_kinds_are_read_as_the_schema_describes_them(text, kinds):
    assert read_settings(snapshot({FILE: text})).data_kinds == kinds
    jsonschema.validate(yaml.safe_load(text), schema("settings"))


@pytest.mark.parametrize("head", [{}, {FILE: "dataKinds: []"}])
def test_a_kind_that_the_change_drops_still_counts(head):
    kinds, (remark,) = settings_across(snapshot({FILE: TEXT}), snapshot(head))
    assert kinds == Settings(LEDGER)
    assert "Ledger.db.example.com" in remark


@pytest.mark.parametrize("fault", ["  - {group: x}\n", "typo: 1\n"])
def test_a_fault_in_the_base_hides_no_kind_beside_it(fault):
    assert settings_across(snapshot({FILE: TEXT + fault}), snapshot({}))[0].data_kinds == LEDGER


def test_a_broken_base_does_not_stop_the_change_that_mends_it():
    assert settings_across(snapshot({FILE: "a: ["}), snapshot({FILE: TEXT})) == (
        Settings(LEDGER),
        [],
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TEXT.replace("dataKinds", "datakinds"), "did you mean 'dataKinds'?"),
        (TEXT.replace(".com", ".com/v1"), "up to its '/'"),
        (TEXT.replace("group: db.example.com, ", ""), "has no 'group'"),
        (TEXT.replace("Ledger", "ledgers.db"), "is not a valid kind"),
        ("dataKinds: [Ledger]", "write each kind as - {group"),
        ("dataKinds: Ledger", "must be a list"),
        ("- Ledger", "must be a mapping"),
    ],
)
def test_bad_settings_are_refused_with_their_place_as_by_the_schema(text, said):
    with pytest.raises(InputError, match=rf"^{FILE}:\d+:\d+: ") as refused:
        read_settings(snapshot({FILE: text}))
    assert said in str(refused.value)
    assert not jsonschema.Draft202012Validator(schema("settings")).is_valid(yaml.safe_load(text))
    assert ("[unknown-field]" if "datakinds" in text else "[bad-value]") in str(refused.value)


@pytest.mark.parametrize(
    ("written", "is_meant"),
    [
        ("db.example.com, kind: ledger", True),
        ("db.example.com, kind: ledgers", True),
        ("db.exmaple.com, kind: Ledger", True),
        ("db.example.com, kind: LedgerBackup", False),
        ("books.example.org, kind: Ledger", False),
    ],
)
def test_a_kind_as_kubectl_prints_it_still_protects_and_is_remarked_on(written, is_meant):
    head = {FILE: f"dataKinds: [{{group: {written}}}]"}
    base = head | {"l.yaml": "apiVersion: db.example.com/v1\nkind: Ledger\n"}
    settings, remarks = settings_across(snapshot(base), snapshot(head))
    assert (settings.data_kinds >= LEDGER) == is_meant
    assert ["kind: Ledger}; write that" in remark for remark in remarks] == [True] * is_meant

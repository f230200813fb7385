"""Any rule that a schema may state gets a message of ours, which never quotes a mapping."""

import pytest

from render.schema.wording import word_faults

PORT = {"type": "object", "properties": {"port": {"type": "integer", "minimum": 1}}}


@pytest.mark.parametrize(
    ("rule", "value", "said"),
    [
        ({"anyOf": [{"type": "string"}, PORT]}, {"port": 0}, "a.port is out of range"),
        ({"oneOf": [{"type": "string"}, PORT], "description": "A port."}, [], "A port."),
        ({"not": {}, "errorMessage": "remove it"}, {"password": "hunter2"}, "remove it"),
        ({"required": ["b", "c"]}, {"b": "hunter2"}, "a has no 'c'"),
        ({"enum": [1, 2]}, 3, "use one of: 1, 2"),
        ({"type": "number"}, "hunter2", "a must be a number"),
        ({"pattern": "^[a-z]+$"}, "name\n", "is not a valid value"),
        ({"pattern": "^([0-9]+-?)*[a-z]$"}, "1" * 60 + "!", "make it match"),
        (
            {"additionalProperties": False, "patternProperties": {"^x-": {}}},
            {"x-a": 1, "b": 1},
            "'b'",
        ),
    ],
)
def test_one_fault_is_worded_once(rule, value, said):
    [fault] = word_faults({"properties": {"a": rule}}, {"a": value})
    assert said in f"{fault.cause} {fault.fix}"
    assert "hunter2" not in str(fault)

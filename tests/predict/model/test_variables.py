"""A child can build the new files with the old ConfigMap, and prune by the result."""

from tests.support.loading import judge
from tests.support.trees import ENTRY, MARK, claim, flux, thing


def variables(**data):
    return thing("v1", "ConfigMap", "vars", None, "flux-system", data=data)


def fleet(name, notes=None, optional=False, **spec):
    """The claim pg takes its name from the variable `name`."""
    source = {"kind": "ConfigMap", "name": "vars", "optional": optional}
    reader = flux("app", postBuild={"substituteFrom": [source]}, **spec)
    return {
        ENTRY: [flux("vars"), flux("other"), reader],
        "vars": [variables(**{name: "pg", "ANY": "x"})],
        "other": [],
        "app": [claim(f"${{{name}:=default}}", notes)],
    }


def test_a_variable_that_is_renamed_with_its_use_is_a_race():
    result = judge(fleet("OLD"), fleet("NEW"))
    assert (result.actions["pg"], result.errors) == ("recreated?", {"data-loss pg"})


def test_a_dependency_on_the_config_maps_owner_orders_it():
    assert judge(fleet("OLD", after=["vars"]), fleet("NEW", after=["vars"])).alarms == set()


def test_a_live_mark_spares_the_claim():
    assert "pg" not in judge(fleet("OLD", MARK), fleet("NEW", MARK)).actions


def test_an_optional_config_map_is_absent_while_it_changes_owner():
    for optional, lost in ((True, "recreated?"), (False, None)):
        base = fleet("NAME", optional=optional)
        head = base | {"vars": [], "other": base["vars"]}
        assert judge(base, head).actions.get("pg") == lost


def test_a_new_value_alone_is_certain():
    base = fleet("NAME")
    head = base | {"vars": [variables(NAME="new")]}
    assert judge(base, head).actions == {"pg": "deleted", "new": "created", "vars": "configured"}

from tests.support.loading import judge
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    config,
    flux,
    release,
    storage_class,
    workload,
)

FOREIGN = {"gitops-render/foreign-dependencies": "flux-system/other, flux-system/storage"}
THEIRS = {"kind": "GitRepository", "name": "theirs"}


def test_a_health_check_may_name_what_an_unopened_chart_makes():
    check = [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "namespace": "data"}]
    assert judge(app(release()), app(release(), healthChecks=check)).alarms == set()
    assert judge(app(config()), app(config(), healthChecks=check)).alarms == {"never-ready app"}
    assert judge(app(config()), app(config(), healthChecks=check, wait=True)).alarms == set()


def test_a_claim_that_binds_late_is_fine_beside_its_workload():
    late = storage_class(volumeBindingMode="WaitForFirstConsumer")
    head = app(late, claim(), workload(mounts="pg"), wait=True)
    assert judge(app(late, wait=True), head).alarms == set()


def test_a_dangling_dependency_blocks_and_holds_the_changes_back():
    result = judge(app(config()), app(config(value="2"), after=["storage"]))
    assert result.errors == {"never-ready app"}
    assert result.actions == {"settings": "skipped"}


def test_a_dependency_declared_foreign_is_taken_to_be_ready():
    result = judge(app(), app(after=["storage"], notes=FOREIGN))
    assert (result.verdict.findings, result.verdict.complete) == ((), True)


def test_removing_a_dependency_blocks_even_if_it_is_declared_foreign():
    head = app(after=["storage"], notes=FOREIGN)
    base = {ENTRY: [*head[ENTRY], flux("storage")], "app": [], "storage": []}
    assert judge(base, head).errors == {"never-ready app"}


def test_a_dependency_that_the_base_lacked_too_hides_no_loss():
    assert judge(app(claim(), after=["x"]), app(after=["x"])).errors == {"data-loss pg"}


def test_a_dependency_that_never_built_here_hides_no_loss():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "b": [claim()]}
    assert judge(base, base | {"b": []}).errors == {"data-loss pg"}


def test_a_dependency_may_come_from_a_source_that_cannot_be_seen():
    base = {ENTRY: [flux("a", sourceRef=THEIRS), flux("b")], "b": []}
    result = judge(base, base | {ENTRY: [base[ENTRY][0], flux("b", after=["x"])]})
    assert (result.errors, result.warnings) == (set(), {"not-analysed b"})


def test_a_new_cycle_blocks_and_an_old_one_hides_no_loss():
    base = {ENTRY: [flux("a", after=["b"]), flux("b")], "a": [claim()], "b": []}
    cycle = base | {ENTRY: [flux("a", after=["b"]), flux("b", after=["a"])]}
    assert judge(base, cycle).errors == {"never-ready a"}
    assert judge(cycle, cycle | {"a": []}).errors == {"data-loss pg"}


def test_reversing_a_dependency_is_no_cycle():
    base = {ENTRY: [flux("a", after=["b"]), flux("b")], "a": [], "b": []}
    assert judge(base, base | {ENTRY: [flux("a"), flux("b", after=["a"])]}).alarms == set()


def test_a_new_child_cannot_depend_on_a_parent_that_waits_for_it():
    for wait, errors in ((True, {"never-ready child"}), (False, set())):
        head = app(flux("child", after=["app"]), wait=wait) | {"child": []}
        assert judge(app(wait=wait), head).errors == errors

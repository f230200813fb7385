"""build-fails, never-ready, two-owners and not-analysed."""

from tests.support.loading import judge, repository, verdict
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    config,
    flux,
    release,
    secret,
    thing,
    workload,
)

THEIRS = {"kind": "GitRepository", "name": "theirs"}
FOREIGN = {"gitops-render/foreign-dependencies": "flux-system/other, flux-system/storage"}


def test_a_broken_build_blocks_unless_it_was_broken_in_the_same_way():
    def broken(file, blank_lines=0):
        return repository({f"app/{file}": "\n" * blank_lines + "a: b"})

    assert verdict(repository({"app/a.yaml": ""}), broken("a.yaml")).errors == {"build-fails app"}
    assert verdict(broken("a.yaml"), broken("a.yaml", blank_lines=6)).alarms == set()
    assert verdict(broken("a.yaml"), broken("b.yaml")).errors == {"build-fails app"}


def test_an_encrypted_secret_needs_decryption():
    encrypted, sops = secret(sops={"mac": "ENC[x]"}), {"decryption": {"provider": "sops"}}
    assert judge(app(), app(encrypted)).errors == {"build-fails app"}
    assert judge(app(**sops), app(encrypted, **sops)).alarms == set()
    assert judge(app(encrypted, claim()), app(encrypted)).errors == {"data-loss pg"}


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


def test_a_refusal_names_the_kustomizations_that_wait():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [workload()], "b": []}
    result = judge(base, base | {"a": [workload(app="other")]})
    assert "Kustomization/flux-system/b" in result.finding("apply-rejected", "db").message


def test_two_owners():
    one = {ENTRY: [flux("a"), flux("b")], "a": [config()], "b": []}
    same, different = one | {"b": [config()]}, one | {"b": [config(value="2")]}
    assert judge(one, different).errors == judge(same, different).errors == {"two-owners settings"}
    assert (judge(one, same).errors, judge(one, same).warnings) == (set(), {"two-owners settings"})
    assert judge(different, different).alarms == set()


def test_a_kustomization_that_its_parent_does_not_prune_stays_an_owner():
    base = {ENTRY: [flux("apps", prune=False)], "apps": [flux("app")], "app": [config()]}
    result = judge(base, base | {"apps": [flux("new", "app")]})
    assert result.warnings == {"orphaned app", "two-owners settings"}


def test_a_foreign_source_is_a_note_and_its_removal_a_warning():
    base = {ENTRY: [flux("app", sourceRef=THEIRS)]}
    added = judge({ENTRY: []}, base)
    assert (added.alarms, added.notes) == (set(), {"not-analysed app"})
    assert judge(base, {ENTRY: []}).warnings == {"not-analysed app"}
    goes_dark = judge(app(claim()), base | {"app": [claim()]})
    assert (goes_dark.actions, goes_dark.warnings) == ({}, {"not-analysed app"})


def test_dropping_a_remote_base_is_a_warning():
    base = repository({"app/kustomization.yaml": "resources: [https://git.example.com/base]"})
    head = repository({"app/kustomization.yaml": "resources: []"})
    assert verdict(base, head).warnings == {"not-analysed app"}
    assert verdict(base, base).alarms == set()


def test_an_unknown_kind_is_a_warning_only_when_it_goes():
    widget = thing("example.com/v1", "Widget", "w")
    assert judge(app(widget), app()).warnings == {"not-analysed w"}
    edit = judge(app(widget), app(widget | {"spec": {}}))
    assert (edit.alarms, edit.notes) == (set(), {"not-analysed w"})
    monitor = thing("monitoring.coreos.com/v1", "ServiceMonitor", "m")
    assert judge(app(monitor), app()).verdict.findings == ()


def test_a_chart_upgrade_is_a_note():
    result = judge(app(release()), app(release(values={"image": "2"})))
    assert (result.alarms, result.notes) == (set(), {"not-analysed wiki"})


def test_a_new_branch_for_the_source_is_a_warning():
    def source(**spec):
        return app(
            thing(
                "source.toolkit.fluxcd.io/v1",
                "GitRepository",
                "flux-system",
                None,
                "flux-system",
                spec=spec,
            )
        )

    assert judge(source(), source(ref={"branch": "next"})).warnings == {"not-analysed flux-system"}
    assert judge(source(), source(interval="5m")).alarms == set()


def test_mending_a_build_may_prune_what_it_applied_before():
    assert judge({ENTRY: [flux("app")]}, app()).warnings == {"not-analysed app"}

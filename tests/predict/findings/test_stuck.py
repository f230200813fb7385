"""not-analysed."""

from tests.support.loading import judge, repository, verdict
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    flux,
    release,
    thing,
)

THEIRS = {"kind": "GitRepository", "name": "theirs"}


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

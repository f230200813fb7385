"""`render import --step`: what each step writes, and when it refuses."""

import contextlib
import os

import pytest

from tests.support.estates import PRUNE, Estate, objects_in
from tests.support.handover import both_steps, handed_over, imported, one_app, refused, run, write
from tests.support.trees import ENTRY, claim, config, flux, namespace, thing, workload

HAND_OVER = ("app", "--step=hand-over")
PROTECT = ("app", "--step=protect")


@pytest.fixture
def app(estate):
    one_app(estate, claim(), config(), workload(mounts="pg")).commit()
    return estate


@pytest.fixture
def protected(app):
    imported(app, *PROTECT)
    app.commit()
    return app


def test_protect_marks_the_data_and_the_kustomization_and_writes_nothing_else(app):
    before = app.files()
    assert "Marked 3 objects in 2 files" in imported(app, *PROTECT)
    assert app.files().keys() == before.keys()
    marked = {name for name, body in objects_in(app.root).items() if PRUNE in str(body)}
    assert marked == {
        "Kustomization/flux-system/app",
        "Namespace/data",
        "PersistentVolumeClaim/data/pg",
    }
    app.ok("audit", "--entry", ENTRY)
    assert "Every mark is there already" in imported(app, *PROTECT)


def test_protect_marks_a_kustomization_that_is_written_on_one_line(estate):
    text = (
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n"
        "metadata: {name: app, namespace: flux-system}\n"
        "spec: {interval: 1h, path: app, prune: true, sourceRef: {kind: GitRepository, name: a}}\n"
    )
    anchored = "apiVersion: v1\nkind: Namespace\nmetadata: &m\n  name: b\nx: *m\n"
    handed_over(one_app(estate).write({f"{ENTRY}/objects.yaml": text, "app/b.yaml": anchored}))


def test_hand_over_refuses_without_the_marks_and_while_they_are_not_committed(app):
    assert "lacks the prune mark" in refused(app, *HAND_OVER)
    imported(app, *PROTECT)
    assert "edits that are not committed" in refused(app, *HAND_OVER)


def test_hand_over_refuses_outside_git(estate):
    imported(one_app(estate), *PROTECT)
    assert "has no Git commit" in refused(estate, *HAND_OVER)


@pytest.mark.parametrize("path", ["app/objects.yaml", "app/new.yaml", "platform.yaml"])
def test_hand_over_refuses_to_touch_an_edit_that_is_not_committed(protected, path):
    old = protected.files().get(path, b"")
    text = b"apiVersion: render/v1\nkind: Platform\n" if path == "platform.yaml" else b"# mine\n"
    assert refused(protected.write({path: old + text}), *HAND_OVER).startswith(f"{path}:")


def test_hand_over_refuses_to_write_what_git_ignores(protected):
    protected.write({".gitignore": "rendered/\n"}).commit()
    assert "which Git ignores by 'rendered/'" in refused(protected, *HAND_OVER)


def test_hand_over_leaves_other_edits_alone_runs_the_diff_and_can_be_repeated(protected):
    said = imported(protected.write({"notes.txt": "mine"}), *HAND_OVER)
    assert "HEAD -> the working tree" in said and protected.files()["notes.txt"] == b"mine"
    protected.ok("build", "--check")
    done = protected.files()
    assert "nothing left to hand over" in imported(protected, *HAND_OVER)
    assert protected.files() == done


def test_hand_over_uses_a_spec_that_was_written_and_edited_before(protected):
    imported(protected)
    protected.edit(
        "projects/app/project.yaml", "className: standard", "className: standard, backup: false"
    )
    imported(protected, *HAND_OVER)
    assert "CronJob/data/pg-backup" not in protected.objects() and not protected.files("app")


def test_hand_over_refuses_a_spec_that_lacks_an_object(protected):
    imported(protected)
    protected.edit("projects/app/project.yaml", "  settings:", "  other:")
    assert "does not render ConfigMap/data/settings" in refused(protected, *HAND_OVER)


class Killed(BaseException):
    """Leaves the disk as it is, like a kill: the clean-up is killed too."""


@pytest.mark.parametrize("renames", [1, 2, 4, 6])
@pytest.mark.parametrize("arguments", [("--all",), PROTECT, HAND_OVER])
def test_a_run_that_is_killed_can_be_run_again(app, monkeypatch, arguments, renames):
    if arguments == HAND_OVER:
        imported(app, *PROTECT)
        app.commit()
    before, made, rename = app.files(), [], os.rename

    def dying(*paths):
        if str(app.root) in str(paths[1]):
            made.append(paths)
            if len(made) > renames:
                raise Killed
        rename(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", dying)
        with contextlib.suppress(Killed):
            run(app, *arguments)
    imported(app, *arguments)
    resumed = app.files()
    for path in resumed:
        (app.root / path).unlink()
    imported(app.write(before), *arguments)
    assert resumed == app.files()


def test_an_object_that_two_apply_is_marked_in_both_or_keeps_both_out(estate):
    role = thing("rbac.authorization.k8s.io/v1", "ClusterRole", "reader", namespace=None)
    write(one_app(estate, role, beside=[flux("other")]), {"other": [namespace(), role]})
    assert "flux-system/other applies Namespace/data too" in refused(estate, *PROTECT)
    for _ in both_steps(estate, "--all"):
        estate.ok("diff", "HEAD^", "HEAD", "--entry", ENTRY)


def test_edits_are_seen_where_flux_has_only_a_folder_of_the_repository(estate):
    inner = one_app(Estate(estate.root / "deploy"), claim())
    estate.commit()
    imported(inner, *PROTECT)
    assert "edits that are not committed" in refused(inner, *HAND_OVER)
    estate.commit()
    imported(inner, *HAND_OVER)

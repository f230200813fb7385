"""Each documented path, followed from its page. Every `render diff` on the way must pass."""

import pytest

from tests.support.pages import follow

DATA = ("Namespace/", "PersistentVolumeClaim/")


def fates(page, scratch):
    """For each merge, what happens to Namespaces and claims, other than creation and updates."""
    found = {}
    for estate, message in follow(page, scratch):
        result = estate.run("diff", "HEAD~1", "HEAD", "--format=json")
        assert result.status == 0, f"{message}: {result.out}{result.err}"
        found[message] = {
            f"{change['action']} {change['id']}"
            for change in result.json["changes"]
            if change["id"].startswith(DATA) and change["action"] not in ("created", "configured")
        }
    assert len(found) > 1
    return {message: fate for message, fate in found.items() if fate}


def claims(action, namespace, *names):
    return {f"{action} PersistentVolumeClaim/{namespace}/{name}" for name in names}


@pytest.mark.parametrize("page", ["importing.md#Import a running app", "backups.md"])
def test_no_data_is_touched(page, tmp_path):
    assert fates(f"docs/{page}", tmp_path) == {}


def test_releasing_deletes_only_what_a_closed_preview_had(tmp_path):
    assert fates("docs/releasing.md", tmp_path) == {
        "Close the preview": {
            "deleted Namespace/notes-pr-42",
            "deleted Namespace/shared-secrets-pr-42",
            *claims("deleted", "notes-pr-42", "thumbnails", "uploads"),
        }
    }


def test_retirement_deletes_only_in_the_second_merge(tmp_path):
    uploads = claims("deleted", "notes", "uploads", "uploads-backup")
    assert fates("docs/moving-data.md#Delete a Project or a PVC", tmp_path) == {
        "Delete notes": {
            "deleted Namespace/notes",
            *uploads,
            *claims("deleted", "notes", "thumbnails"),
        },
        "Delete the uploads claim": uploads,
        "Delete cache": {
            f"deleted Namespace/cache{suffix}" for suffix in ("-preview", "-dev", "-staging")
        }
        | {"orphaned Namespace/cache"},
    }


def test_retargeting_touches_only_the_old_placement(tmp_path):
    assert fates("docs/moving-data.md#Move or rename a Project", tmp_path) == {
        "Delete the wiki in lab": {
            "deleted Namespace/wiki-lab",
            *claims("deleted", "wiki-lab", "pages", "pages-backup"),
        },
        "Move the wiki to edge": {
            "orphaned Namespace/wiki",
            *claims("orphaned", "wiki", "pages", "pages-backup"),
        },
    }


def test_a_change_of_class_leaves_the_old_claim(tmp_path):
    assert fates("docs/moving-data.md#Change a PVC's storage class", tmp_path) == {}

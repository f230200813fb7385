import pytest

from render.manifests.rules import RULES
from tests.support.commands import ROOT


@pytest.fixture
def explain(estate):
    estate.copy("full")
    return lambda subject: estate.ok("explain", subject).out


def test_an_object_has_its_line_marks_rule_and_adr(explain):
    said = explain("PersistentVolumeClaim/data-system-dev/archive")
    assert "from:   projects/data/project.yaml:15:3" in said
    assert "prune: disabled" in said
    assert "ssa: IfNotPresent" in said
    assert "made-elsewhere (ADR 0004)" in said


def test_templates_patches_hashed_names_and_rendered_files(explain):
    assert "tiers/quota.yaml.j2:9:1" in explain("lab:LimitRange/notes-dev/defaults")
    assert "also:   projects/notes/project.yaml:29:13" in explain("Deployment/notes-dev/web")
    assert "ConfigMap/notes-dev/settings-" in explain("ConfigMap/notes-dev/settings")
    assert "Namespace/notes-dev on" in explain("rendered/projects/dev/notes/namespace.yaml")
    assert "platform.yaml:" in explain("ValidatingAdmissionPolicy/gitops-render-guard")


def test_a_file_reaches_projects_now_or_after_promotion(explain):
    assert explain("tiers/node-reader.yaml.j2").splitlines()[1:] == [
        "  Project 'data' in 'dev', on cluster lab: at once",
        "  Project 'data' in 'staging', on cluster lab: after render promote data --to staging",
        "  Project 'data' in 'production', on cluster main: "
        "after render promote data --to production",
    ]


def test_an_unknown_object_gets_a_suggestion(estate):
    result = estate.copy("starter").run("explain", "Deployment/notes/wbe")
    assert result.status == 2
    assert "did you mean 'Deployment/notes/web'?" in result.err


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_has_an_adr_and_a_section_of_the_spec(rule):
    [adr] = (ROOT / "adr").glob(f"{rule.adr:04}-*.md")
    assert f"`{rule.name}`" in adr.read_text()
    assert f"`{rule.name}`" in (ROOT / "spec/v1/README.md").read_text()

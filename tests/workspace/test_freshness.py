from tests.support.estates import Estate


def test_diff_refuses_a_stale_head_but_not_a_stale_base(estate):
    estate.copy("starter").commit()
    estate.edit("projects/notes/project.yaml", "1.4.2", "1.5.0").commit()
    result = estate.run("diff", "HEAD~1", "HEAD")
    assert result.status == 1
    assert "workload-web.yaml" in result.err
    assert "[stale]" in result.err
    assert not estate.diff()["blocked"]


def test_an_estate_in_a_subfolder_is_checked_from_the_root(estate):
    inner = Estate(estate.root / "infra").project("app").platform("flux: {path: infra}")
    inner.ok("build")
    estate.commit()
    inner.project("app", "owner: new")
    assert "render build infra" in estate.run("diff").err
    inner.project("app", "ownr: new")
    assert estate.run("diff").err.startswith("infra/projects/app/project.yaml:4:1:")

from render.manifests import draft


def test_projects_in_one_namespace_are_each_drafted_once_for_all_the_others(estate, monkeypatch):
    for number in range(10):
        claims = f"claims: {{data{number}: {{size: 1Gi, durability: recoverable}}}}"
        estate.project(f"app{number}", f"namespace: {{name: apps, create: false}}\n{claims}")
    drafted, generate = [], draft.generate

    def noting(resolved, problems):
        drafted.append(resolved.placement.project.name)
        return generate(resolved, problems)

    monkeypatch.setattr(draft, "generate", noting)
    estate.ok("build")
    assert sorted(drafted) == sorted(f"app{number}" for number in range(10) for _ in range(2))

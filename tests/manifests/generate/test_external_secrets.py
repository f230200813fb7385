"""An ExternalSecret, and the generators of its passwords."""


def test_an_external_secret_from_several_entries_with_a_template(estate):
    estate.project(
        "app",
        """secrets:
          s:
            external:
              store: vault
              key: [a, b]
              data: {user: c, password: {key: d, property: p, version: 2}}
              template: {URL: "db://{{ .user }}", PORT: 5432}""",
    )
    spec = estate.objects()["ExternalSecret/app/s"]["spec"]
    assert spec["dataFrom"] == [{"extract": {"key": "a"}}, {"extract": {"key": "b"}}]
    assert spec["data"] == [
        {"secretKey": "password", "remoteRef": {"key": "d", "property": "p", "version": "2"}},
        {"secretKey": "user", "remoteRef": {"key": "c"}},
    ]
    assert spec["target"]["template"] == {"data": {"URL": "db://{{ .user }}", "PORT": "5432"}}


def test_a_generated_value_is_drawn_once_and_goes_only_when_retired(estate):
    spec = "secrets: {s: {external: {generate: {a: {}, b: {length: 8}}}%s}}"
    objects = estate.project("app", spec % "").objects()
    external = objects["ExternalSecret/app/s"]["spec"]
    assert external["refreshPolicy"] == "CreatedOnce"
    assert not external.keys() & {"refreshInterval", "secretStoreRef"}
    lengths = {
        source["rewrite"][0]["regexp"]["target"]: objects[
            f"Password/app/{source['sourceRef']['generatorRef']['name']}"
        ]["spec"]["length"]
        for source in external["dataFrom"]
    }
    assert lengths == {"a": 32, "b": 8}
    estate.commit()
    assert estate.project("app").diff()["blocked"]
    estate.project("app", spec % ", retire: unused").merge()
    estate.project("app").merge()


def test_a_generated_secrets_consumers_are_listed_since_it_is_written_once(estate):
    estate.project("db", "secrets: {s: {external: {generate: {a: {}}}}}")
    said = estate.project("app", "secrets: {s: {copy: {from: db/s}}}").ok("build").err
    assert "Secrets that allow replication: db/s (to app)" in said

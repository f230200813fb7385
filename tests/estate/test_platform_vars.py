import pytest

from tests.support.estates import objects_in, pod

PLATFORM = """
    environments:
      dev: {cluster: dev, vars: {class: local, bucket: dev, secret: dev-store}}
      prod: {cluster: prod, vars: {class: gp3, bucket: prod, secret: prod-store}}
      preview: {cluster: lab, ephemeral: true, vars: {class: local}}
    storage: {className: "{{ vars.class }}"}
    durability: {irreplaceable: {repository: "s3:https://s3.example.com/{{ vars.bucket }}"}}
    backup: {secret: "{{ vars.secret }}", className: "{{ vars.class }}-bulk"}
    secrets: {defaultSource: vault}
    """


@pytest.fixture
def wiki(estate):
    return estate.platform(PLATFORM).project(
        "wiki", "claims: {pages: {size: 1Gi, durability: irreplaceable}}"
    )


def test_each_environment_gets_its_own_and_needs_only_those_that_it_uses(wiki):
    wiki.ok("build")
    objects = objects_in(wiki.root / "rendered/projects/prod")
    claims = (objects[f"PersistentVolumeClaim/wiki/{name}"] for name in ("pages", "pages-backup"))
    assert [claim["spec"]["storageClassName"] for claim in claims] == ["gp3", "gp3-bulk"]
    offsite = pod(objects["CronJob/wiki/pages-backup"])["containers"][1]
    assert offsite["env"][0]["value"] == "s3:https://s3.example.com/prod/prod/wiki/pages"
    assert offsite["envFrom"] == [{"secretRef": {"name": "prod-store"}}]
    assert "Secret/wiki/prod-store" in objects


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("bucket: prod, ", "", "platform.yaml:9:42: vars.bucket is undefined in 'prod'"),
        ("class: gp3", "class: GP_3", "platform.yaml:8:22: "),
        ("https://s3", "https://me:{{ vars.bucket }}@s3", "holds a password"),
    ],
)
def test_a_bad_value_is_refused_where_it_is_used(wiki, old, new, words):
    assert words in wiki.edit("platform.yaml", old, new).errors()

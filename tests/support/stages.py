"""A scratch estate with three stages, and the Project `shop` running in each."""

import re

PLATFORM = """\
environments:
  dev: {cluster: lab}
  staging: {cluster: test, promoteFrom: dev}
  prod: {cluster: main, promoteFrom: staging}
"""
SPEC = "projects/shop/project.yaml"
SHOP = """\
claims:
  uploads:
    size: 1Gi
    durability: recoverable
workloads:
  migrate: {kind: Job, image: "example.com/shop:1.0"}
  web:
    image: example.com/shop:1.0
    args: [serve, --fast]
    mounts: {/srv: {claim: uploads}}
environments:
  prod:
    flux: {name: prod-shop}
    claims: {uploads: {size: 9Gi}}
"""


def released(estate, shop=SHOP, **others):
    """Write the Projects, promote them everywhere, and commit."""
    estate.platform(PLATFORM)
    for name, body in {"shop": shop, **others}.items():
        estate.project(name, body)
    return release(estate)


def release(estate):
    for stage in ("staging", "prod"):
        estate.ok("promote", "--all", "--to", stage)
    estate.commit()
    return estate


def set_in(estate, stage, *assignments, reason="why"):
    flags = [word for each in assignments for word in ("--set", each)]
    return estate.ok("promote", "shop", "--to", stage, "--reason", reason, *flags).err


def refused(estate, *arguments, status=1):
    """Give what `promote` says when it refuses, having changed nothing."""
    before = estate.files()
    result = estate.run("promote", *arguments)
    assert result.status == status, result.err
    assert estate.files() == before
    return result.err


def text_in(estate, stage):
    return b"".join(estate.files(f"rendered/projects/{stage}").values()).decode()


def versions(estate, stage, image="shop"):
    """Read the image's tags from the rendered files, not from what `render` says of them."""
    return set(re.findall(rf"example\.com/{image}:([\w.]+)", text_in(estate, stage)))


def stages_of(estate, name="shop"):
    projects = estate.ok("status", "--format", "json").json["projects"]
    return {s["environment"]: s for p in projects if p["name"] == name for s in p["stages"]}

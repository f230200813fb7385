"""Where things lie in an estate. Paths are in POSIX form, from the estate's folder."""

import re

PLATFORM_FILES = ("platform.yaml", "platform.yml")
PROJECTS = "projects"
ENVIRONMENTS = "environments"
PINS = "pins"
RENDERED = "rendered"
RENDERED_CLUSTERS = f"{RENDERED}/clusters"
RENDERED_PROJECTS = f"{RENDERED}/projects"
PROJECT_PATH = re.compile(rb"""\bpath["']?: *["']?([^"'\n]*?)%b/""" % RENDERED_PROJECTS.encode())
"""Finds a Project's path in a rendered Kustomization. The group is the `flux.path` before it."""
WRITTEN = (PINS, RENDERED)
"""The folders that `build` and `promote` write."""
STAGING = ".render-staging"
EDITOR_SCHEMAS = ".render/schemas"


def pin_folder(environment: str, project: str) -> str:
    return f"{PINS}/{environment}/{project}"

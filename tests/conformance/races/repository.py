"""Plain trees, read with none of the product's code."""

import copy
import functools
import posixpath
import re

import yaml

from tests.conformance.lab.objects import name_of


def is_kustomization(name):
    return name.startswith("Kustomization/")


@functools.lru_cache(maxsize=4096)
def _documents(text):
    return [body for body in yaml.safe_load_all(text) if body]


def _substituted(text, value_of):
    return re.sub(r"\$\{(\w+):=(\w+)\}", lambda use: value_of(use[1]) or use[2], text)


def build(files, spec, cluster):
    """By name, what a Kustomization's spec builds from {file: text}. None if that fails.

    `cluster` has the objects, by name, from which it may take variables.
    """
    path, variables = posixpath.normpath(spec["path"]), {}
    for source in spec.get("postBuild", {}).get("substituteFrom", ()):
        found = cluster.get(f"ConfigMap/flux-system/{source['name']}")
        if not (found or source.get("optional")):
            return None
        variables |= found.get("data", {}) if found else {}
    variables |= spec.get("postBuild", {}).get("substitute", {})
    if f"{path}/kustomization.yaml" in files:
        [listing] = _documents(files[f"{path}/kustomization.yaml"])
        names = [f"{path}/{name}" for name in listing["resources"]]
    else:
        names = [name for name in files if name.startswith(f"{path}/") and name.endswith(".yaml")]
        if not names:
            return None
    texts = (_substituted(files[name], variables.get) for name in names)
    return {name_of(body): body for text in texts for body in _documents(text)}


def everything(*revisions):
    """Every object in the files, reached or not, under each name that a variable can give it."""
    texts = [text for files in revisions for name, text in files.items() if name.endswith(".yaml")]
    values = {None, *re.findall(r'"(?:CLAIM|VOLUME)": "(\w+)"', "".join(texts))}
    found = []
    for text in texts:
        versions = {_substituted(text, lambda _, value=value: value) for value in values}
        bodies = (
            body for one in sorted(versions) for body in _documents(one) if "metadata" in body
        )
        found += {name_of(body): body for body in bodies}.values()
    return found


def isolated(body, tag, own_groups):
    """The object under names of its own, so that many trees can share one API server."""
    body = copy.deepcopy(body)
    metadata = body["metadata"]
    if body["apiVersion"].partition("/")[0] in own_groups:
        body["apiVersion"] = f"{tag}.{body['apiVersion']}"
    if body["kind"] == "CustomResourceDefinition":
        metadata["name"] = metadata["name"].replace(".", f".{tag}.", 1)
        if "spec" in body:
            body["spec"]["group"] = f"{tag}.{body['spec']['group']}"
    elif metadata.get("namespace") in (None, "flux-system"):
        metadata["name"] = f"{tag}-{metadata['name']}"
    else:
        metadata["namespace"] = f"{tag}-{metadata['namespace']}"
    return body

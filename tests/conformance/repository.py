"""Plain trees, read with none of the product's code."""

import copy
import functools
import posixpath

import yaml


def name_of(body):
    metadata = body["metadata"]
    return "/".join(filter(None, (body["kind"], metadata.get("namespace"), metadata["name"])))


def is_kustomization(name):
    return name.startswith("Kustomization/")


@functools.lru_cache(maxsize=4096)
def _documents(text):
    return [body for body in yaml.safe_load_all(text) if body]


def build(files, path):
    """By name, what Flux builds at a path of {file: text}. None if the path does not exist."""
    path = posixpath.normpath(path)
    if f"{path}/kustomization.yaml" in files:
        [listing] = _documents(files[f"{path}/kustomization.yaml"])
        names = [f"{path}/{name}" for name in listing["resources"]]
    else:
        names = [name for name in files if name.startswith(f"{path}/") and name.endswith(".yaml")]
        if not names:
            return None
    return {name_of(body): body for name in names for body in _documents(files[name])}


def everything(files):
    """Every object in the files, whether or not an entry leads to it."""
    texts = (text for name, text in files.items() if name.endswith(".yaml"))
    return [body for text in texts for body in _documents(text) if "metadata" in body]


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

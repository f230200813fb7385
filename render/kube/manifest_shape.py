"""The fields of built-in kinds that the API types as strings, so that `1.10` stays `1.10`."""

from render.kube.yaml_reader import TEXT, Shape


def _with(**keys: Shape) -> Shape:
    return Shape(keys=keys)


_TEXTS = Shape(rest=TEXT)
_METADATA = _with(name=TEXT, namespace=TEXT, labels=_TEXTS, annotations=_TEXTS)
_CONTAINERS = Shape(
    rest=_with(
        name=TEXT,
        image=TEXT,
        command=_TEXTS,
        args=_TEXTS,
        env=Shape(rest=_with(name=TEXT, value=TEXT)),
    )
)
_POD = {"containers": _CONTAINERS, "initContainers": _CONTAINERS, "nodeSelector": _TEXTS}
_TEMPLATE = _with(metadata=_METADATA, spec=_with(**_POD))
_JOB = _with(metadata=_METADATA, spec=_with(template=_TEMPLATE))
_SELECTOR = Shape(keys={"matchLabels": _TEXTS}, rest=TEXT)

CUSTOM_RESOURCE = _with(metadata=_METADATA, sops=_with(version=TEXT))
MANIFEST = _with(
    **CUSTOM_RESOURCE.keys,
    data=_TEXTS,
    stringData=_TEXTS,
    parameters=_TEXTS,
    subjects=Shape(rest=_TEXTS),
    roleRef=_TEXTS,
    spec=_with(**_POD, selector=_SELECTOR, template=_TEMPLATE, jobTemplate=_JOB),
)

"""The fields of built-in kinds that the API types as strings, so that `1.10` stays `1.10`."""

from render.yaml.reader import TEXT, Shape


def _with(**keys: Shape) -> Shape:
    return Shape(keys=keys)


_TEXTS = Shape(rest=TEXT)
_METADATA = _with(name=TEXT, namespace=TEXT, labels=_TEXTS, annotations=_TEXTS)
CONTAINER_SHAPE = _with(
    name=TEXT,
    image=TEXT,
    command=_TEXTS,
    args=_TEXTS,
    env=Shape(rest=_with(name=TEXT, value=TEXT)),
)
_CONTAINERS = Shape(rest=CONTAINER_SHAPE)
_POD = {"containers": _CONTAINERS, "initContainers": _CONTAINERS, "nodeSelector": _TEXTS}
_TEMPLATE = _with(metadata=_METADATA, spec=_with(**_POD))
_JOB = _with(metadata=_METADATA, spec=_with(template=_TEMPLATE))
_SELECTOR = Shape(keys={"matchLabels": _TEXTS}, rest=TEXT)
_TERMS = Shape(rest=_with(matchExpressions=Shape(rest=_with(values=_TEXTS))))
_NODE_AFFINITY = _with(
    requiredDuringSchedulingIgnoredDuringExecution=_with(nodeSelectorTerms=_TERMS)
)

POD_SHAPE = _with(
    **_POD,
    tolerations=Shape(rest=_with(value=TEXT)),
    affinity=_with(nodeAffinity=_NODE_AFFINITY),
    dnsConfig=_with(options=Shape(rest=_TEXTS)),
    securityContext=_with(sysctls=Shape(rest=_TEXTS)),
)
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

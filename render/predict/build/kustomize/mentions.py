"""Tell from a build's bytes, without building it, which names its objects cannot have."""

import json
import re
from functools import lru_cache

from render.kube.objects import ObjectId
from render.predict.build.kustomize.inputs import BuildInputs, KustomizationInputs
from render.predict.build.kustomize.postbuild.envsubst import SubstitutionError, Unknown, substitute
from render.predict.build.kustomize.postbuild.variables import Variables
from render.predict.build.outcome import Touched

# These bear on other Kustomizations without sharing a name with anything in them.
_FAR_REACHING = (
    b"kustomize.toolkit.fluxcd.io/v",
    b"ArtifactGenerator",
    b"ResourceSet",
    b"CustomResourceDefinition",
    b"StorageClass",
    b"AdmissionPolicy",
)
# A release whose chart is in such a source changes with files that this build does not read.
_CHART_IN_FILES = re.compile(rb"GitRepository|Bucket|ExternalArtifact|HelmChart\b")
# With an escape, a wide encoding or a binary tag, a name need not stand in the text as it is.
_ESCAPE = re.compile(rb"\\(?:[xuU/\r\n]|\\\\[nr])")
_COMPOSING_FIELDS = (
    "namePrefix",
    "nameSuffix",
    "replacements",
    "vars",
    "transformers",
    "generators",
)
_NAME = re.compile(r"(?!(?:True|False)$)[A-Za-z$][\w.:${}-]*", re.ASCII)
_NAME_GOES_ON = re.compile(rb"[\w-]")
_HASH_SUFFIX = re.compile(r"-[a-z0-9]{10}$")


class BuildText:
    """The Mentions of a Kustomization: all that its build reads, as text."""

    def __init__(self, content: bytes, namespace: str | None) -> None:
        self._content = content
        self._namespace = namespace
        """The one that kustomize gives every object, if it does."""

    def may_hold(self, name: ObjectId) -> bool:
        # An ExternalSecret, say, makes a Secret without the word. A mere reference to a source
        # has its kind and its name, but seldom its group.
        words = (name.group, name.kind, name.name) if name.group else (name.name,)
        return all(map(self.may_mention, words))

    def may_bear_on(self, touched: Touched) -> bool:
        return any(map(self._may_apply_to, touched.namespaces)) or any(
            map(self._may_refer_to, touched.names)
        )

    def _may_apply_to(self, namespace: str) -> bool:
        return namespace == self._namespace if self._namespace else self.may_mention(namespace)

    def _may_refer_to(self, target: ObjectId) -> bool:
        if target.namespace and not self._namespace:
            return False  # `_may_apply_to` has the wider answer
        return self.may_mention(target.name) and self.may_mention(target.namespace or target.name)

    def may_mention(self, name: str) -> bool:
        spellings = _spellings(name)
        return not spellings or any(map(self._has, spellings))

    def _has(self, name: bytes) -> bool:
        start = self._content.find(name)
        while start >= 0 and _NAME_GOES_ON.match(self._content, start + len(name)):
            start = self._content.find(name, start + 1)
        return start >= 0


@lru_cache(maxsize=1024)
def _spellings(name: str) -> set[bytes]:
    """Empty for a name that YAML can spell in too many ways."""
    return {name.encode(), _HASH_SUFFIX.sub("", name).encode()} if _NAME.fullmatch(name) else set()


def text_of(inputs: KustomizationInputs) -> BuildText | None:
    """None unless the build is a leaf that spells out every name that it uses."""
    build, variables = inputs.build, inputs.post_build.variables
    if build.gaps or build.fault:
        return None
    for file in () if build.is_plain else build.kustomizations:
        if any(map(json.loads(file.content).get, _COMPOSING_FIELDS)):
            return None
    content = b"\n".join([file.content for file in build.files])
    if variables and b"$" in content:
        try:
            content += _substituted(content, variables)
        except SubstitutionError:
            return None
    if b"\0" in content or (b"!" in content and b"!binary" in content):
        return None
    if any(map(content.__contains__, _FAR_REACHING)):
        return None
    if b"HelmRelease" in content and _CHART_IN_FILES.search(content):
        return None
    text = BuildText(content, _forced_namespace(build))
    is_escaped = b"\\" in content and _ESCAPE.search(content)
    return None if is_escaped or text.may_mention("PersistentVolume") else text


def _forced_namespace(inputs: BuildInputs) -> str | None:
    root = {} if inputs.is_plain else json.loads(inputs.kustomizations[-1].content)
    namespace = str(root.get("namespace") or "")
    is_final = "$" not in namespace and not root.get("patchesJson6902")  # those come after it
    return namespace if is_final and _spellings(namespace) else None


def _substituted(content: bytes, variables: Variables) -> bytes:
    known, encrypted = dict(variables.known), dict(variables.encrypted)

    def look_up(name: str, has_default: bool) -> str | Unknown:
        if name in known:
            return known[name]
        if name in encrypted or (variables.unseen and not has_default):
            return Unknown.VALUE
        if has_default:
            return ""
        raise SubstitutionError(name)

    return b"\n" + substitute(content.decode(errors="replace"), look_up).encode()

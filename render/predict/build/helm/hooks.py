"""A chart's hooks. Mirrors Helm's pkg/action/hooks.go."""

from typing import NamedTuple, Self

from render.kube.objects import Body, annotations

HOOK = "helm.sh/hook"
_RELEASE_EVENTS = frozenset({"pre-install", "post-install", "pre-upgrade", "post-upgrade"})


class Hook(NamedTuple):
    events: frozenset[str]
    """Empty for an object that is no hook."""
    delete_policies: frozenset[str]

    @classmethod
    def of(cls, body: Body) -> Self:
        def listed(annotation: str, default: str = "") -> frozenset[str]:
            text = str(annotations(body).get(annotation, default))
            return frozenset(filter(None, (item.strip().lower() for item in text.split(","))))

        return cls(listed(HOOK), listed(f"{HOOK}-delete-policy", "before-hook-creation"))

    @property
    def lasts(self) -> bool:
        """Whether it is on the cluster while the release runs."""
        return bool(self.events & _RELEASE_EVENTS) and "hook-succeeded" not in self.delete_policies

    @property
    def deletes(self) -> bool:
        """Whether a run deletes the object that is there, before it or after it."""
        return not self.delete_policies.isdisjoint(("before-hook-creation", "hook-succeeded"))

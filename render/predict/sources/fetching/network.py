"""The clients. Only a run with `--fetch` imports this."""

from functools import cache, partial

from render.predict.sources.fetching.git_repositories import resolve_revision
from render.predict.sources.fetching.helm_repositories import HelmRepositories
from render.predict.sources.fetching.hosts import FetchError, RemoteUrl, TrustedHosts
from render.predict.sources.fetching.references import (
    IndexedChart,
    OciArtifact,
    RemoteReference,
    Resolution,
)
from render.predict.sources.fetching.registries import OciRepository
from render.predict.sources.fetching.web import Web


class Network:
    def __init__(self, hosts: TrustedHosts) -> None:
        self._hosts, web = hosts, Web(hosts)
        self._helm = HelmRepositories(web)
        self._oci = cache(partial(OciRepository, web))

    def resolve(self, reference: RemoteReference, most: int) -> Resolution:
        """Raises FetchError."""
        address = RemoteUrl.parse(reference.url)
        self._hosts.require(address)
        if isinstance(reference, OciArtifact):
            return self._oci(reference.url, reference.insecure).resolve(reference, most)
        if address.scheme == "oci":
            raise FetchError("an oci:// URL needs an OCIRepository, or `type: oci`")
        if isinstance(reference, IndexedChart):
            return self._helm.resolve(reference)
        return resolve_revision(reference)

"""The clients, one for each repository. Only a run with `--fetch` imports this."""

from functools import cache, partial

from render.predict.sources.fetching.errors import FetchError
from render.predict.sources.fetching.git_repositories import GitRemote
from render.predict.sources.fetching.helm_repositories import HelmRepository
from render.predict.sources.fetching.hosts import RemoteUrl, TrustedHosts
from render.predict.sources.fetching.logins import Logins
from render.predict.sources.fetching.references import (
    IndexedChart,
    OciArtifact,
    RemoteReference,
    Resolution,
)
from render.predict.sources.fetching.registries import OciRepository
from render.predict.sources.fetching.registry_client import RegistryClient
from render.predict.sources.fetching.retries import Retries
from render.predict.sources.fetching.web import Web


class Network:
    def __init__(self, hosts: TrustedHosts) -> None:
        web, retries, logins = Web(hosts), Retries(), Logins()
        self._hosts = hosts
        self._git = cache(partial(GitRemote, web, retries))
        self._helm = cache(partial(HelmRepository, web, retries, logins))
        self._registry = cache(partial(RegistryClient, web, retries, logins))

    def resolve(self, reference: RemoteReference, most: int) -> Resolution:
        """Ask its repository what a reference stands for. Raises FetchError."""
        address = RemoteUrl.parse(reference.url)
        self._hosts.require(address)
        if isinstance(reference, OciArtifact):
            client = self._registry(address, reference.insecure)
            return OciRepository(address, client).resolve(reference, most)
        if address.scheme == "oci":
            raise FetchError("an oci:// URL needs an OCIRepository, or `type: oci`")
        if isinstance(reference, IndexedChart):
            return self._helm(reference.url).resolve(reference)
        return self._git(reference.url).resolve(reference)

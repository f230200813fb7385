"""Charts from an HTTP Helm repository."""

from functools import partial
from urllib.parse import urljoin, urlsplit

from render import limits
from render.kube.objects import Body, list_at
from render.predict.sources.fetching.connections import Certificates
from render.predict.sources.fetching.errors import FetchError, NoSuchVersionError, TransientError
from render.predict.sources.fetching.helm_index import Index, version_of
from render.predict.sources.fetching.hosts import RemoteUrl
from render.predict.sources.fetching.logins import Login, Logins
from render.predict.sources.fetching.references import IndexedChart, Resolution
from render.predict.sources.fetching.retries import Retries
from render.predict.sources.fetching.web import Answer, Request, Web, has_digest
from render.predict.sources.tarballs import DamagedArchiveError, read_tarball

_LOGIN_COMMAND = "helm repo add --username"


class HelmRepository:
    def __init__(self, web: Web, retries: Retries, logins: Logins, url: str) -> None:
        self._web, self._retries, self._url = web, retries, url
        self._address = RemoteUrl.parse(url)
        self._stored = logins.of_repository(self._address)
        self._index: Index | None = None

    def resolve(self, chart: IndexedChart) -> Resolution:
        """Find the version that it stands for now. Raises FetchError."""
        entry = self._retries.run(self._address.host, partial(self._entry, chart))
        version = version_of(entry)
        download = partial(self._retries.run, self._address.host, partial(self._archive, entry))
        return Resolution(version, (chart._replace(wanted=version),), download)

    def _entry(self, chart: IndexedChart) -> Body:
        """Look it up in the index, which is kept for other charts unless it proves damaged."""
        index = self._index = self._index or self._download_index()
        try:
            return index.entry(chart.name, chart.wanted)
        except TransientError:
            self._index = None
            raise

    def _download_index(self) -> Index:
        request = Request(self._link("index.yaml"), "its index", limits.INDEX_BYTES)
        answer = self._get(request)
        text = answer.content(_LOGIN_COMMAND)
        # YAML that is cut off can still be read, and with no stated length nothing shows the cut.
        if "Content-Length" not in answer.headers and "Transfer-Encoding" not in answer.headers:
            text = max(text, self._get(request).content(_LOGIN_COMMAND), key=len)
        return Index(text)

    def _archive(self, entry: Body) -> bytes:
        """Download it. As for Flux and helm, it need not have the digest that the index gives."""
        links = list_at(entry, "urls")
        if not links:
            raise NoSuchVersionError("its index gives no URL for it")
        url = self._link(str(links[0]))
        if url.startswith("oci:"):
            raise NoSuchVersionError(
                f"its index links to {RemoteUrl.parse(url)}, and Flux follows no oci:// link; "
                "use a HelmRepository with `type: oci`"
            )
        # On a shared host, anyone can publish an index that links to anywhere.
        if not self._web.hosts.names(self._address):
            self._web.hosts.require(RemoteUrl.parse(url))
        archive = self._get(Request(url, "its archive", limits.CHART_BYTES)).content(_LOGIN_COMMAND)
        digest = str(entry.get("digest")).removeprefix("sha256:")
        if not has_digest(archive, f"sha256:{digest}"):
            _check_is_whole(archive)
        return archive

    def _link(self, link: str) -> str:
        """Mirrors Helm's ResolveReferenceURL: a relative link gets the repository's query."""
        try:
            if urlsplit(link).scheme:
                return link.replace(" ", "%20")
            base = urlsplit(self._url)
            folder = base._replace(path=f"{base.path.rstrip('/')}/", query="").geturl()
            joined = urlsplit(urljoin(folder, link.replace(" ", "%20")))
        except ValueError:
            raise FetchError("its index gives a URL that cannot be read") from None
        return joined._replace(query=base.query).geturl()

    def _get(self, request: Request) -> Answer:
        """Ask with the user's login, and then without: an expired one must not hide a chart."""
        request = self._with_login(request)
        answer = self._web.send(request)
        if answer.is_denied:
            return self._web.send(request._replace(authorization=""))
        return answer

    def _with_login(self, request: Request) -> Request:
        stored, address = self._stored, RemoteUrl.parse(request.url)
        is_own = (address.scheme, address.host) == (self._address.scheme, self._address.host)
        if not (is_own or stored.get("pass_credentials_all")):
            return request._replace(authorization=None)
        user, password, authority, certificate, key = (
            str(stored.get(field) or "")
            for field in ("username", "password", "caFile", "certFile", "keyFile")
        )
        client = (certificate, key or certificate) if certificate else None
        return request._replace(
            authorization=Login(user, password).basic or None,
            certificates=Certificates(authority or None, client),
        )


def _check_is_whole(archive: bytes) -> None:
    """Notice a body that is cut off, or a maintenance page, while it can still be retried."""
    try:
        read_tarball(archive, limits.CHART_UNPACKED_BYTES)
    except DamagedArchiveError as error:
        raise TransientError(f"its archive {error}") from None

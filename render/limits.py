"""How much input is read before it is refused. spec/v1/README.md and docs/prediction.md list it."""

MIB = 1024 * 1024

FILE_BYTES = 32 * MIB
"""Any YAML file. The largest bundles of CRDs in use are near 5 MiB."""
SPEC_BYTES = 4 * MIB
"""A spec, the Platform, or a file that they refer to."""
NESTING = 100
VALUES = 1_000_000
"""Values in one YAML file, aliases expanded."""
EXPANDED_TEXT = 64 * MIB
"""Characters in those values."""
TEMPLATE_BYTES = 4 * MIB
TEMPLATE_STEPS = 200_000
CONFIG_BYTES = MIB
"""The API server's limit on a ConfigMap's or a Secret's data."""
OBJECT_BYTES = 3 * MIB
"""The API server's limit on a request."""
CHART_BYTES = 10 * MIB
"""A packaged chart. This and the next two are source-controller's and Helm's own limits."""
CHART_FILE_BYTES = 5 * MIB
CHART_UNPACKED_BYTES = 100 * MIB
HELM_SECONDS = 60
"""One `helm template`."""
HELM_MEMORY_BYTES = 2048 * MIB
BUILD_CACHE_BYTES = 256 * MIB
"""The builds that are kept between runs, compressed."""
INDEX_BYTES = 50 * MIB
"""A Helm repository's index, as in source-controller."""
MANIFEST_BYTES = 4 * MIB
"""An OCI manifest, or one page of tags."""
SOURCE_BYTES = 256 * MIB
"""A fetched Git revision or OCI artifact, packed and unpacked."""
FETCH_SECONDS = 300
"""One download. A host whose requests have failed for this long is not asked again."""
FETCH_TRIES = 4
RETRY_SECONDS = 120
"""No retry starts once a host's requests have failed for this long."""
FIRST_PAUSE_SECONDS = 1.0
"""Before a retry. Each further pause is twice as long."""
RETRY_AFTER_SECONDS = 60
"""The longest pause that a server may ask for."""
CONNECT_SECONDS = 15
SILENCE_SECONDS = 60
"""As a source's `timeout` is by default."""
KEPT_BYTES = 32 * MIB
"""What one snapshot keeps in memory. The rest is read again when it is needed."""
KEPT_SHARE = 128
"""No file takes more than one such part of the room that is left."""

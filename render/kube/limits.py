"""How much input is read before it is refused. docs/limits.md lists these."""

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

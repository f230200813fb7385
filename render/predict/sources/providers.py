"""The ways to get a source's files, in the order in which they are tried."""

from render.predict.sources.artifact_generator import generated_artifact
from render.predict.sources.fetched import fetched_artifact
from render.predict.sources.named import named_artifact, proposed_artifact
from render.predict.sources.resolver import Provider
from render.predict.sources.this_repository import own_artifact

PROVIDERS: tuple[Provider, ...] = (
    named_artifact,
    generated_artifact,
    own_artifact,
    fetched_artifact,
    proposed_artifact,
)

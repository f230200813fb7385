"""`{{ vars.NAME }}` in the Platform's defaults for claims, which differ from cluster to cluster."""

from typing import NamedTuple

from render.diagnostics import Problems
from render.estate.backup_settings import BackupSettings, check_repository
from render.estate.documents.schema import hold_to_schema
from render.estate.documents.specs import API_VERSION
from render.estate.expansion import Expansion
from render.estate.model.project import Project
from render.estate.platform import Platform
from render.kube.objects import Body

_TAKES_VARS = {"type": "string", "x-vars": True}


class PlatformVars(NamedTuple):
    """Replaces the placeholders of the Platform for one Project in one place.

    It replaces only those that the Project uses, so that a preview needs no bucket.
    """

    platform: Platform
    project: Project
    context: Body
    problems: Problems

    def storage_class(self) -> str | None:
        written = self.platform.storage_class
        classes = [claim.class_name for claim in self.project.claims.values()]
        for workload in self.project.workloads.values():
            classes += (template.class_name for template in workload.claim_templates.values())
        return self._expanded(written, "storage", "className") if None in classes else written

    def backup_settings(self) -> BackupSettings:
        settings = self.platform.backup
        used = {claim.durability for claim in self.project.claims.values() if claim.wants_backup}
        terms = dict(settings.terms)
        for durability in sorted(used):
            written = terms[durability]
            repository = self._expanded(written.repository, "durability", durability, "repository")
            class_name = self._expanded(written.class_name, "backup", "className")
            terms[durability] = written._replace(repository=repository, class_name=class_name)
            if repository and repository != written.repository:
                check_repository(repository, durability, self.platform.spec, self.problems)
        settings = settings._replace(terms=terms)
        if any(terms[durability].repository for durability in used):
            settings = settings._replace(secret=self._expanded(settings.secret, "backup", "secret"))
        return settings

    def _expanded(self, written: str | None, *field: str) -> str | None:
        """Replace the placeholders in one field, and hold the result to that field's schema."""
        if written is None or "{{" not in written:
            return written
        at, found = self.platform.spec.source.at, Problems()
        value = Expansion(self.context, False, (), at, found).of(written, field, _TAKES_VARS)
        if not found.found:
            document = value
            for step in reversed(field):
                document = {step: document}
            document |= {"apiVersion": API_VERSION, "kind": "Platform"}
            hold_to_schema("Platform", document, at, found)
        self.problems.found += found.found
        return written if found.found else str(value)

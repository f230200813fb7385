"""Whether the Projects hold all that a hand-written file says. Only then may it be removed."""

from collections.abc import Sequence

from render.diagnostics import Position
from render.estate.files import EstateFiles, canonical
from render.importer.lost_values import files_with_lost_values, has_lost_values
from render.importer.plan import Imported
from render.importer.source_files import SourceFile, says_something
from render.manifests.tree import Tree
from render.yaml.comments import comments_in


class Held:
    def __init__(self, imported: Sequence[Imported], tree: Tree, estate: EstateFiles) -> None:
        names = {each.place.project for each in imported}
        self._contents: set[bytes] = set()
        for bundle in (tree.estate.projects[name] for name in names):
            self._contents |= {
                *bundle.files.values(),
                estate.read(bundle.project.source.path) or b"",
            }
        self._comments: set[str] | None = None
        self._with_secrets = set().union(*(files_with_lost_values(e.original) for e in imported))
        self._resources = {path for each in imported for path in each.original.resources}
        rendered = {(each.original.cluster, name) for each in imported for name in each.rendered}
        self.places: set[Position] = set()
        """Of the documents that a Project renders."""
        for original, _, _ in imported:
            for found in (original.manifest, *original.objects.values()):
                is_rendered = (original.cluster, found.id) in rendered
                is_part = found is original.manifest and original.split_from
                if found.at and is_rendered and not is_part and not has_lost_values(found):
                    self.places.add(found.at)
            if original.manifest.at and not original.split_from:
                self._resources.add(original.manifest.at.file)

    def why_not(self, file: SourceFile) -> str | None:
        """Say what a file has that no Project has."""
        if canonical(file.content) in self._contents:
            return None
        if file.path in self._with_secrets:
            return "it has the values of a Secret, which no spec holds"
        if file.is_encrypted:
            return "it is encrypted, and `sops` cannot open the Project's changed copy"
        if file.path in self._resources:
            for at, found in file.objects.items():
                if at not in self.places:
                    return f"no Project has its {found.id}"
        comments = (comment for section in file.sections for comment in file.comments(section))
        if not all(self.has_comment(comment.text) for comment in comments):
            return "it has comments that no Project has, such as an object that is switched off"
        return None

    def has_comment(self, text: str) -> bool:
        if self._comments is None:
            texts = (data.decode(errors="replace") for data in self._contents if b"#" in data)
            self._comments = {each.text.strip() for text in texts for each in comments_in(text)}
        return text.strip() in self._comments or not says_something(text)

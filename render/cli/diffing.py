"""What `render diff` does. It imports no typer, so that a plain call can start without it."""

from collections.abc import Sequence

from render.cli.boundary import CHECK_FAILED, OK
from render.cli.freshness import require_fresh
from render.cli.reporting import Format, copies_to_save, deliver
from render.predict import acceptance, settings
from render.predict.judge import predict
from render.predict.load import load_transitions, open_sides
from render.predict.report.content import Report


def diff(
    base: str | None = None,
    head: str | None = None,
    *,
    format: Format = Format.TEXT,
    save: Sequence[str] = (),
    entries: Sequence[str] = (),
    accept: Sequence[str] = (),
    exit_code: bool = False,
) -> int:
    copies = copies_to_save(save)
    acceptances = acceptance.from_flags(accept)
    with open_sides(base, head) as (before, after):
        acceptances += acceptance.from_files(before, after)
        data_kinds, on_settings = settings.data_kinds_across(before, after)
        links = {link: after.link_target(link) for link in after.links}
        require_fresh(after.paths, after.read, after.focus, links)
        transitions = load_transitions(before, after, entries)
    verdict, on_acceptances = acceptance.accept(predict(transitions, data_kinds), acceptances)
    report = Report(verdict, (before.label, after.label), (*on_settings, *on_acceptances))
    deliver(report, format, copies)
    return CHECK_FAILED if verdict.blocked or (exit_code and verdict.changes) else OK

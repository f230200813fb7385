"""What `render diff` does."""

from collections.abc import Sequence

from render.predict.judge import predict
from render.predict.report import acceptance
from render.predict.report.content import Report
from render.workspace.freshness import estate_roots, requiring_fresh
from render.workspace.opening import open_sides
from render.workspace.options import ReadingFlags, change_options, with_fetched
from render.workspace.promotions import with_promotions
from render.workspace.spec_lines import with_spec_lines


def diff_report(
    base: str | None, head: str | None, flags: ReadingFlags, accepted: Sequence[str]
) -> Report:
    acceptances = acceptance.from_flags(accepted)
    before, after = open_sides(base, head)
    acceptances += acceptance.from_files(before, after)
    options, remarks = change_options(flags, before, after)
    roots = estate_roots(after)
    with requiring_fresh(after, roots):
        verdict = predict(before, after, options)
        for root in roots:
            verdict, on_promotions = with_promotions(verdict, before, after, root)
            remarks += on_promotions
        for root in sorted({*roots, *estate_roots(before)}):
            verdict = with_spec_lines(verdict, before, after, root)
    verdict, on_acceptances = acceptance.accept(verdict, acceptances)
    report = Report(verdict, (before.label, after.label), (*remarks, *on_acceptances))
    return with_fetched(report, options)

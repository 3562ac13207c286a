"""A night as one self-contained document, from the pages' own views and templates."""

from importlib.resources import files

from api.rendering import environment
from searcher.exporting.notes import notes
from searcher.views.night import failed_on_test, night_view
from searcher.views.searches import Log
from searcher.views.trials import list_trials


def write_report(log: Log, search_id: int | None, markdown: bool, with_text: bool) -> str:
    with log.snapshot() as still, still.latest(search_id) as (connection, search):
        night, regressed = night_view(still, search.id), failed_on_test(still, search.id)
        trials = list_trials(connection, search.id)
        written = notes(connection, search, None) if with_text else []
    html = environment.get_template("report.html").render(
        night=night,
        regressed=regressed,
        trials=trials,
        notes=written,
        css=(files("api") / "static" / "style.css").read_text("utf-8"),
        charts=not markdown,
    )
    if not markdown:
        return html
    from markdownify import markdownify

    # Without `code`, within which Markdown escapes nothing and a `|` would end a table's cell.
    body = html.partition("<main>")[2].replace("<code>", "<span>").replace("</code>", "</span>")
    return markdownify(body, heading_style="atx", bullets="-", escape_misc=True).strip() + "\n"

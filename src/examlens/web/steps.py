"""The requests about one open exam. Each runs in a worker thread, holding the exam's lock."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import quote

from starlette.responses import HTMLResponse, RedirectResponse, Response

from examlens.report.page import report_values
from examlens.web import downloads, grades, maps, reading
from examlens.web.pages import page, without_options
from examlens.web.uploads import Form
from examlens.web.workspace import Workspace


@dataclass(frozen=True)
class Visit:
    """One request: the exam, its address, and what was sent."""

    workspace: Workspace
    here: str
    form: Form
    file: str

    def show(self, template: str, **values: object) -> HTMLResponse:
        own = {"title": self.workspace.title, "exam": self.workspace.exam}
        return HTMLResponse(page(template, here=self.here, **(own | values)))

    def go(self, step: str) -> Response:
        return RedirectResponse(f"{self.here}/{step}", 303)


def show_reading(visit: Visit) -> Response:
    return visit.show("reading", workspace=visit.workspace, **reading.page_values(visit.workspace))


def read_again(visit: Visit) -> Response:
    visit.workspace.read(visit.form)
    return visit.go("reading")


def show_report(visit: Visit) -> Response:
    workspace = visit.workspace
    if not workspace.report_page:
        analysis = workspace.analysis()
        workspace.progress("Drawing the charts")
        html = page("report", here=visit.here, **report_values(analysis))
        workspace.report_page = without_options(html)
    return HTMLResponse(workspace.report_page)


def show_map(visit: Visit) -> Response:
    workspace = visit.workspace
    own = workspace.links is not None
    return visit.show("misconceptions", own=own, **maps.page_values(workspace.analysis()))


def diagnose_again(visit: Visit) -> Response:
    fields = visit.form.fields
    visit.workspace.use_map(None if "discover" in fields else maps.links_from(fields))
    return visit.go("misconceptions")


def show_what_if(visit: Visit) -> Response:
    exam, fields = visit.workspace.read_exam(), visit.workspace.what_if
    outcome = grades.outcome_values(exam, fields)
    return visit.show("what_if", fields=fields, **grades.form_values(exam), **outcome)


def try_what_if(visit: Visit) -> Response:
    """The outcome alone. Changes are remembered only once they have worked."""
    outcome = grades.outcome_values(visit.workspace.read_exam(), visit.form.fields)
    visit.workspace.what_if = visit.form.fields
    return visit.show("outcome", **outcome)


def send_gradebook(visit: Visit) -> Response:
    return _attachment(*downloads.gradebook(visit.workspace, visit.file, visit.form.fields))


def show_downloads(visit: Visit) -> Response:
    return visit.show("downloads", analysis=visit.workspace.analysis())


def send_download(visit: Visit) -> Response:
    anonymous = "anonymous" in visit.form.fields
    return _attachment(*downloads.download(visit.workspace, visit.file, anonymous=anonymous))


def _attachment(name: str, content: str | bytes) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
    return Response(content, headers=headers, media_type="application/octet-stream")

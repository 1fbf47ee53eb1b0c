"""`examlens diagnose`: which misconceptions each student holds."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from examlens.cli.options import Json, Links
from examlens.cli.reading import reads_exam
from examlens.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from examlens.exam import Exam
    from examlens.misconceptions.diagnosis import Diagnosis

Tables = dict[str, "pd.DataFrame"]


class Model(StrEnum):
    NOISY_OR = "noisy-or"
    FULL = "full"


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


@reads_exam
def diagnose(
    exam: Exam,
    inputs: list[Path],
    links: Links = None,
    model: Annotated[
        Model, typer.Option(help="'full' is Corter et al.'s network.")
    ] = Model.NOISY_OR,
    network: Annotated[Path | None, _file("Diagnose with this saved network; fit nothing.")] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Show one student's evidence.")
    ] = None,
    exclude_nominal: Annotated[
        bool, typer.Option("--exclude-nominal", help="Leave out students with one answer or none.")
    ] = False,
    compare: Annotated[
        bool, typer.Option("--compare", help="Refit without each misconception in turn.")
    ] = False,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Refit without this; repeat to drop more, in order."),
    ] = None,
    patterns: Annotated[
        bool, typer.Option("--patterns", help="Intercorrelations and multiple diagnoses.")
    ] = False,
    clusters: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="k-means profiles of the students.")
    ] = None,
    criterion: Annotated[Path | None, _file("An outside measure: student, then a number.")] = None,
    twin: Annotated[
        Path | None, _file("The same class's second form, for test-retest and prediction.")
    ] = None,
    twin_links: Annotated[Path | None, _file("The second form's map, if it differs.")] = None,
    twin_key: Annotated[
        Path | None, _file("The second form's key, if it holds raw answers.")
    ] = None,
    write_links: Annotated[
        Path | None, _file("Write the map, given or discovered, as CSV.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the posteriors as CSV."),
    ] = None,
    save: Annotated[Path | None, _file("Save the trained network as JSON.")] = None,
    export: Annotated[Path | None, _file("Export the network as .bif or .net.")] = None,
    as_json: Json = False,
) -> None:
    """Find which misconceptions each student holds. Without --links, suggest a map."""
    import examlens as el
    from examlens.cli.render import show
    from examlens.files import check_outputs, csv_text, write_files
    from examlens.misconceptions.export import export_text

    sources = [*inputs, links, network, criterion, twin, twin_links, twin_key]
    check_outputs([path for path in (write_links, output, save, export) if path], sources)
    if (twin_links or twin_key) and not twin:
        raise InputError("--twin-links and --twin-key describe a second form. Give it as --twin.")
    needs_fit = any((student, compare, drop, patterns, clusters, criterion, twin))
    if network and (links or needs_fit):
        raise InputError(
            "--network only applies a saved network. For a map or further analyses, leave it out."
        )
    if exclude_nominal:
        exam = el.exclude_nominal(exam)
    summary: dict[str, Any] = {}
    tables: Tables = {}

    if network:
        trained = el.load_network(network)
        posteriors = tables["posteriors"] = trained.diagnose(exam)
        summary["model"] = trained.model
    else:
        the_map: Any = links
        if links is None:
            found = el.discover(exam)
            the_map = found.links
            if the_map.empty or not (needs_fit or output or save or export):
                write_files({write_links: csv_text(the_map, index=False)} if write_links else {})
                show(found, as_json)
                if needs_fit or output or save or export:
                    raise InputError(
                        "Nothing was discovered, so there is nothing to diagnose. Give a map as "
                        "--links."
                    )
                return
        dx = el.diagnose(exam, the_map, "full" if model is Model.FULL else "noisy-or")
        trained, posteriors = dx.network, dx.posteriors
        summary, tables = dx.summary(), dx.tables()
        if links is None:
            summary["notes"].append(
                "This map was discovered in these same answers, so it is a suggestion and its "
                "p-values flatter it."
            )
        if not as_json:
            tables = _for_terminal(dx)
        if student is not None:
            tables["student"] = dx.explain(student)
        if compare or drop:
            steps = [drop[: i + 1] for i in range(len(drop))] if drop else None
            tables["comparison"] = el.compare_nested(dx, steps)
        if patterns:
            tables["intercorrelations"] = el.intercorrelations(dx)
            tables["multiple_diagnoses"] = el.multiple_diagnoses(dx)
        if criterion:
            tables["criterion"] = el.relate_to_criterion(dx, criterion)
        forms = [dx]
        if twin:
            second = el.read(twin, key=twin_key)
            second = el.exclude_nominal(second) if exclude_nominal else second
            forms.append(el.diagnose(second, twin_links or the_map, dx.model))
            prediction = el.predict_errors(dx, second)
            summary |= {f"prediction_{name}": score for name, score in prediction.scores.items()}
            tables |= {"retest": el.retest(*forms), "prediction": prediction.errors}
        if clusters:
            tables["clusters"], members = el.cluster_students(*forms, k=clusters)
            tables["cluster_members"] = members.to_frame()

    summary["left_out"] = [str(note) for note in exam.notes if note.kind == "nominal"]
    contents: dict[Path, str | bytes] = {}
    if write_links:
        contents[write_links] = csv_text(trained.links, index=False)
    if output:
        contents[output] = csv_text(posteriors)
    if save:
        contents[save] = trained.to_json()
    if export:
        contents[export] = export_text(trained, export)
    write_files(contents, sources)
    show(tables, as_json, title=exam.title, summary=summary)


def _for_terminal(dx: Diagnosis) -> Tables:
    """The costliest misconceptions first, and the students who probably hold one."""
    from examlens.misconceptions.diagnosis import DIAGNOSED

    likely = dx.evidence[dx.evidence["probability"] > DIAGNOSED]
    return {
        "misconceptions": dx.misconceptions.sort_values("points_lost", ascending=False),
        "links": dx.links.set_index(["misconception", "question"]).filter(regex="answer|strength"),
        "students": likely.drop(columns="errors"),
    }

"""`examlens diagnose`: which misconceptions each student holds."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from examlens.cli.options import Json, Links
from examlens.cli.reading import reads_exam
from examlens.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from examlens.exam import Exam
    from examlens.misconceptions.diagnosis import Diagnosis
    from examlens.misconceptions.network import Network

_FOR_SPREADSHEETS = "utf-8-sig"


class _Outputs(NamedTuple):
    links: Path | None
    posteriors: Path | None
    saved: Path | None
    exported: Path | None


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
    from examlens.files import check_outputs

    outputs = _Outputs(write_links, output, save, export)
    sources = [*inputs, links, network, criterion, twin, twin_links, twin_key]
    check_outputs(filter(None, outputs), sources)
    if (twin_links or twin_key) and not twin:
        raise InputError("--twin-links and --twin-key describe a second form. Give it as --twin.")
    analyses = any((student, compare, drop, patterns, clusters, criterion, twin))
    if network and (links or analyses):
        raise InputError(
            "--network only applies a saved network. For a map or further analyses, leave it out."
        )
    if exclude_nominal:
        exam = el.exclude_nominal(exam)
    notes = [str(note) for note in exam.notes if note.kind == "nominal"]

    if network:
        trained = el.load_network(network)
        posteriors = trained.diagnose(exam)
        _write(outputs, trained, posteriors, sources)
        show({"posteriors": posteriors}, as_json, summary={"model": trained.model, "notes": notes})
        return
    the_map: Any = links
    if links is None:
        if not any((analyses, output, save, export)):
            _suggest(exam, write_links, as_json)
            return
        the_map = el.discover(exam).links
        if the_map.empty:
            raise InputError("No misconception was discovered to diagnose. Give a map as --links.")
        notes.append("The map was discovered in these same answers, which flatters its p-values.")

    dx = el.diagnose(exam, the_map, model.value)
    summary, tables = (dx.summary(), dx.tables()) if as_json else _for_terminal(dx)
    summary["notes"] += notes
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
        forms.append(el.diagnose(second, twin_links or the_map, model.value))
        prediction = el.predict_errors(dx, second)
        summary |= {f"prediction_{name}": score for name, score in prediction.scores.items()}
        tables |= {"retest": el.retest(*forms), "prediction": prediction.errors}
    if clusters:
        tables["clusters"], members = el.cluster_students(*forms, k=clusters)
        tables["cluster_members"] = members.to_frame()
    _write(outputs, dx.network, dx.posteriors, sources)
    show(tables, as_json, title=exam.title, summary=summary)


def _suggest(exam: Exam, path: Path | None, as_json: bool) -> None:
    import examlens as el
    from examlens.cli.render import show
    from examlens.files import write_file

    found = el.discover(exam)
    if path:
        write_file(path, found.links_csv().encode(_FOR_SPREADSHEETS))
    show(found, as_json, title=exam.title)


def _write(
    outputs: _Outputs, network: Network, posteriors: pd.DataFrame, sources: list[Path | None]
) -> None:
    from examlens.files import csv_text, write_files
    from examlens.misconceptions.export import export_text
    from examlens.misconceptions.links import map_csv

    contents: dict[Path, str | bytes] = {}
    if outputs.links:
        contents[outputs.links] = map_csv(network.links).encode(_FOR_SPREADSHEETS)
    if outputs.posteriors:
        contents[outputs.posteriors] = csv_text(posteriors).encode(_FOR_SPREADSHEETS)
    if outputs.saved:
        contents[outputs.saved] = network.to_json()
    if outputs.exported:
        contents[outputs.exported] = export_text(network, outputs.exported)
    write_files(contents, sources)


def _for_terminal(dx: Diagnosis) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """The costliest misconceptions first, then their links, then who probably holds each."""
    from examlens.formatting import listing, number, percent
    from examlens.misconceptions.diagnosis import DIAGNOSED

    def ranged(table: pd.DataFrame, name: str, text: Callable[[float], str]) -> list[str]:
        rows = table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        return [f"{text(value)} ({text(low)} to {text(high)})" for value, low, high in rows]

    found = dx.misconceptions.sort_values("points_lost", ascending=False, kind="stable")
    tables = {
        "what to reteach (95% intervals)": found[[]].assign(
            base_rate=ranged(found, "base_rate", percent),
            points_lost=ranged(found, "points_lost", lambda points: number(points, 0)),
        ),
        "support beyond ability": found[["supported", "p_value", "students", "questions"]].assign(
            p_value=[number(p, 3) if p >= 0.001 else "below 0.001" for p in found["p_value"]]
        ),
    }
    likely = dx.evidence[dx.evidence["probability"] > DIAGNOSED]
    for name, supported in found["supported"].items():
        links = dx.links[dx.links["misconception"] == name].set_index("question")
        holders = likely[likely["misconception"] == name]
        tables[f"links of {name}"] = (
            links[["answer"]]
            .replace("", "(lost points)")
            .assign(strength=ranged(links, "strength", percent))
        )
        if supported:
            holders = holders.sort_values("probability", ascending=False, kind="stable")
            tables[f"who holds {name}"] = holders[["probability", "errors_made", "out_of"]]
    summary = dx.summary()
    if not found["supported"].all():
        summary["notes"].append(
            f"Ability alone may explain {listing(found.index[~found['supported']])}, so no student "
            "is listed there; --json gives the probabilities."
        )
    return summary, tables

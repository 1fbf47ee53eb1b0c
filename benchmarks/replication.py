"""The tables of docs/replication.md: the study of the public exams, by setting."""

import json

import pandas as pd
from timing import DATA

import examlens as el
from examlens.formatting import number, percent

FAMILIES = ("normal", "truncated-normal", "beta", "logit-normal")
MODELS = ("baseline", "gpcm", "crm", "lnm", "glnm")

# A row is its heading, the study's table, that table's row and column, and decimals (None for %).
SECTIONS = {
    "distributions": [
        *((f"Mean log-likelihood, {f}", "distributions", f, "loglik", 3) for f in FAMILIES),
        ("Gain of logit-normal over normal", "distributions", "logit-normal", "gain", 3),
        *(
            (f"{family.capitalize()} beats {rival}{by}", "win_rates", (m, family, rival), "", None)
            for m, by in (("loglik", ""), ("emd", ", by distance"))
            for family, rival in [*(("logit-normal", f) for f in FAMILIES[:3]), FAMILIES[2:0:-1]]
        ),
        *(
            (f"Lead over {f} in classes of 20", "class_sizes", (20, f), "behind", 3)
            for f in FAMILIES[:3]
        ),
        ("Fail the skew test", "skew", "fail_skew_test", "", None),
        ("Fail the K² test", "skew", "fail_k2_test", "", None),
        ("Have negative skew", "skew", "negative_skew", "", None),
    ],
    "models": [
        *((f"RMSE, `{model}`", "models", model, "rmse", 3) for model in MODELS),
        ("`gpcm` less `lnm`", "models", "gpcm", "gap", 3),
        ("`gpcm` beats `lnm`", "models", "gpcm", "wins", None),
        *((f"Held-out RMSE, `{model}`", "held_out", model, "rmse", 3) for model in MODELS),
        *((f"Held out, `{m}` less `glnm`", "held_out", m, "gap", 4) for m in ("lnm", "gpcm")),
        ("First component's share", "dimensionality", "first_share", "", None),
        ("Its correlation with the total", "dimensionality", "first_correlation", "", 3),
        ("Dimensions against questions, r", "dimensionality", "correlation_with_questions", "", 2),
        ("Dimensions against students, r", "dimensionality", "correlation_with_students", "", 2),
        ("Questions per dimension", "dimensionality", "questions_per_dimension", "", 1),
    ],
}


def text(value, digits):
    return percent(value) if digits is None else number(value, digits)


def cell(row, column, digits):
    names = [column, f"{column}_low", f"{column}_high"] if column else ["estimate", "low", "high"]
    value, low, high = (text(row[name], digits) for name in names)
    return value if row["exams"] < 3 or pd.isna(row[names[1]]) else f"{value} ({low} to {high})"


def main():
    index = json.loads((DATA / "index.json").read_text(encoding="utf-8"))
    # The only empty cells are unattempted questions, which the course scored 0.
    study = el.run_study([DATA / "exams", DATA / "totals"], held_out=True, blanks="zero")
    setting = study.exams.index.map({entry["file"]: entry.get("setting") for entry in index})
    groups = {s: study.select(setting == s) for s in ("university", "olympiad", "school")}
    groups["all"] = study
    for counted, rows in SECTIONS.items():
        sizes = (
            f"{n.capitalize()} ({s.tables()[counted]['exams'].iloc[0]})" for n, s in groups.items()
        )
        print(f"| | Paper (4,115) | {' | '.join(sizes)} |\n|{'---|' * 6}")
        for heading, table, label, column, digits in rows:
            found = [getattr(group, table).loc[label] for group in groups.values()]
            published = found[0].get("paper") if column in ("", "loglik", "rmse") else None
            cells = [text(published, digits), *(cell(row, column, digits) for row in found)]
            print(f"| {heading} | {' | '.join(cells)} |")
        print()


if __name__ == "__main__":
    main()

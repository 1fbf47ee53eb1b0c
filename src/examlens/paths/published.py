"""The two problems of Corter, Rho, Zahner, Nickerson and Tversky (2009), with their rates.

The layouts follow the paper's text, and the criterion question its description.
"""

from examlens.paths.topology import Topology

PROBLEM = Topology(
    lans=(("Y", "R", "B", "M"),),
    links=(("M", "C"),),
    layout={"Y": (0, 0), "R": (0, 1), "B": (1, 1), "M": (2, 1), "C": (2, 2)},
)
TWIN_NAMES = dict(zip("YRBMC", "GVASX", strict=True))

ERROR_RATES = {
    # Table 1, for problems 1 and 2. First the valid paths, which were omitted:
    "BR": (0.07, 0.02),
    "CM": (0.05, 0.09),
    "RM": (0.41, 0.36),
    "BY": (0.38, 0.29),
    "YB": (0.36, 0.29),
    "CMY": (0.48, 0.45),
    "MR": (0.42, 0.34),
    "YM": (0.41, 0.34),
    "RB": (0.05, 0.06),
    "MC": (0.08, 0.06),
    "YMC": (0.53, 0.45),
    "BMC": (0.29, 0.30),
    # Then the wrong paths, which were ticked:
    "BMY": (0.03, 0.03),
    "YMBR": (0.04, 0.05),
    "YBC": (0.05, 0.05),
    "CY": (0.06, 0.06),
    "YRB": (0.36, 0.38),
    "CMRY": (0.11, 0.17),
    "YRBMC": (0.38, 0.34),
    "MBR": (0.41, 0.37),
    "BC": (0.05, 0.06),
}

RATE_BY_PATH = {
    name: rate
    for path, rates in ERROR_RATES.items()
    for name, rate in zip((path, "".join(TWIN_NAMES[node] for node in path)), rates, strict=True)
}

BASE_RATES = {
    # Table 2, for problems 1 and 2.
    "no order": (0.08, 0.09),
    "LAN as path": (0.35, 0.28),
    "omit bridge": (0.25, 0.24),
    "commit bridge": (0.20, 0.25),
    "reading order": (0.13, 0.08),
}

CRITERION = Topology(
    links=tuple(map(tuple, ["EF", "FH", "HJ", "JN", "EK", "KN", "EL", "LT", "TN"])),
    layout={
        **{node: (column, 1) for column, node in enumerate("EFHJN")},
        "K": (2, 0),
        "L": (1, 2),
        "T": (3, 2),
    },
)
CRITERION_QUESTION = "Which is the shortest path from E to N?"
CRITERION_CHOICES = {"a": "EFHJN", "b": "EKN", "c": "ELTN"}
"""The first is a straight line on the page, and has the most hops."""
CRITERION_KEY = "b"

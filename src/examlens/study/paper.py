"""What Arthurs, Stenhaus, Karayev and Piech (2019) report for their 4,115 private exams."""

LOGLIK = {"normal": 0.272, "truncated-normal": 0.333, "beta": 0.336, "logit-normal": 0.353}

_WINS = {
    ("truncated-normal", "normal"): 1.0,
    ("beta", "normal"): 0.92,
    ("logit-normal", "normal"): 0.87,
    ("beta", "truncated-normal"): 0.67,
    ("logit-normal", "truncated-normal"): 0.75,
    # Its Table 1 has 68%, and its text 67%.
    ("logit-normal", "beta"): 0.68,
}
WIN_RATES = _WINS | {(rival, family): round(1 - rate, 2) for (family, rival), rate in _WINS.items()}
"""By (family, rival): the share of exams on which the family has the higher likelihood."""

RMSE = {"baseline": 0.307, "gpcm": 0.258, "crm": 0.278, "lnm": 0.255}

STATISTICS = {
    "fail_skew_test": 0.73,
    "first_share": 0.43,
    "first_correlation": 0.965,
    "correlation_with_questions": 0.85,
    "correlation_with_students": 0.20,
    "questions_per_dimension": 3.3,
    # It says "over 250".
    "students_per_dimension": 250.0,
}

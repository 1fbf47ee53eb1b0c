"""Classical analyses of scores: distributions, dimensionality, questions and reliability."""

"""Misconception networks: from observed errors and a map to a diagnosis of each student."""

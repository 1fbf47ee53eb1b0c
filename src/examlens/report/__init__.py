"""The HTML report, and the page shell that every examlens page extends."""

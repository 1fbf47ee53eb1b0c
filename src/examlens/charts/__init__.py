"""Charts of results: Vega-Lite specifications that render offline as SVG, PNG and PDF."""

"""Plotly figures from results, the same in pages, reports and notebooks."""

"""Exhibits as drawings, plotly figures and HTML."""

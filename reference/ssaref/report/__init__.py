"""Showing results: tables, JSON, plots and pages."""

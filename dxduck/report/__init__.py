"""The study report and its figures."""

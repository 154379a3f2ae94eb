"""Logs of decisions, from any of their formats to checked arrays."""

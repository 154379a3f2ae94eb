"""Intervals and verdicts for a log's own arms, which hold however often you look."""

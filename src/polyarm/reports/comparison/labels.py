"""A label for each policy, which tells apart even a policy that was given twice."""

from collections import Counter

import polars as pl

from polyarm.reports.comparison.findings import Findings
from polyarm.reports.text import distinct


def ranked(findings: Findings) -> pl.DataFrame:
    """The summary, best first, with each policy's `position` as given and a `label` of its own."""
    labels = pl.Series("label", distinct(findings.summary["policy"]))
    return findings.summary.with_columns(labels).with_row_index("position").sort("rank", "position")


def split(findings: Findings, table: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Each policy's rows by its label. A policy given twice has two equal stretches of rows."""
    policies = findings.summary["policy"].to_list()
    parts = table.partition_by("policy", as_dict=True, include_key=False)
    stretches = {
        policy: parts[policy,].iter_slices(len(parts[policy,]) // copies)
        for policy, copies in Counter(policies).items()
    }
    labels = distinct(policies)
    return {label: next(stretches[policy]) for label, policy in zip(labels, policies, strict=True)}

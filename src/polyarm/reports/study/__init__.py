"""The tables, charts and page of a study, drawn from its scores alone."""

"""The table, charts and page of a comparison, drawn from its findings alone."""

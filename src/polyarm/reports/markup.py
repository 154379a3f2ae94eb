"""HTML from the templates, in which every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from polyarm.reports.text import printable

_TEMPLATES = Environment(
    loader=PackageLoader("polyarm.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["printable"] = printable


def render(template: str, **values: object) -> str:
    """Fill one of the files in `templates/`. A whole page extends `frame.html`."""
    return _TEMPLATES.get_template(template).render(values)

"""How the reports' and the explorer's templates are filled."""

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ntsg.analysis.tables import legible
from ntsg.report import style

_FILTERS = (
    style.cited,
    style.percent,
    style.rate_range,
    style.rounded,
    style.share_range,
    style.shortened,
    style.turning_point,
)


def configure(templates: Environment) -> None:
    """Call it before the first template is loaded. Every value is then escaped and made legible."""
    templates.autoescape = templates.trim_blocks = templates.lstrip_blocks = True
    templates.undefined, templates.finalize = StrictUndefined, _shown
    templates.filters |= {each.__name__: each for each in _FILTERS}
    templates.filters |= {"thousands": "{:,}".format, "hundredths": "{:z.2f}".format}
    templates.globals["colors"] = len(style.PALETTE)


def _shown(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return legible(value)
    return round(value, 2) if isinstance(value, float) else value

"""Filling a page's template. Whatever goes into one is escaped, unless it is `Markup`."""

import jinja2

from eckart._base.files import PathLike, whole_file
from eckart._base.version import __version__

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("eckart._apps.pages", "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["shown"] = format  # as in {{ share | shown(".1%") }}


def render(template: str, **content: object) -> str:
    """Fill the template of this file name with the given variables."""
    return _TEMPLATES.get_template(template).render(version=__version__, **content)


def write_page(path: PathLike, template: str, **content: object) -> None:
    """Fill a template, and save the page as UTF-8."""
    # A file's name may hold lone surrogates, which UTF-8 cannot write.
    page = render(template, **content).encode(errors="replace")
    with whole_file(path) as file:
        file.write(page)

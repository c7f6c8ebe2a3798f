"""Filling a template. Whatever goes into one is escaped, unless it is `Markup`."""

from __future__ import annotations

from typing import Any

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
_TEMPLATES.filters["shown"] = format


def render(template: str, **content: Any) -> str:
    return _TEMPLATES.get_template(template).render(version=__version__, **content)


def write_page(path: PathLike, template: str, **content: Any) -> None:
    page = render(template, **content).encode(errors="replace")
    with whole_file(path) as file:
        file.write(page)

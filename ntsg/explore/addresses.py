"""Making and reading the pages' addresses, which hold all that a view needs."""

from typing import IO, Any, NamedTuple
from urllib.parse import urlencode

from flask import Response, request, send_file

from ntsg.errors import InputError
from ntsg.report.style import slug


class Page(NamedTuple):
    """One page of a long list."""

    number: int  # from 1
    last: int
    items: slice


def link(page: str, /, **arguments: Any) -> str:
    """The address of a page. Arguments that are None or empty are left out."""
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    query = urlencode(given, doseq=True, errors="replace")
    return f"/{page}?{query}" if query else f"/{page}"


def link_here(page: str | None = None, /, **changes: Any) -> str:
    """The present address with other values for some arguments, or with another page."""
    arguments = request.args.to_dict(flat=False) | {"token": None} | changes
    return link(request.path[1:] if page is None else page, **arguments)


def text_argument(name: str) -> str:
    return request.values.get(name, "").strip()


def number_argument(name: str, default: int = 0) -> int:
    if not (text := text_argument(name)):
        return default
    if not text.isdecimal() or len(text) > 18:
        raise InputError(f"{name} must be a whole number of at least 0, not {text!r:.60}")
    return int(text)


def page_argument(items: int, per_page: int) -> Page:
    last = max(-(-items // per_page), 1)
    number = min(max(number_argument("page"), 1), last)
    return Page(number, last, slice((number - 1) * per_page, number * per_page))


def condition_arguments() -> tuple[tuple[str, str], ...]:
    """The pairs of a field and its value, which a form sends as two lists."""
    pairs = zip(request.args.getlist("field"), request.args.getlist("value"), strict=False)
    return tuple((field, value.strip()) for field, value in pairs if field and value.strip())


def as_where(conditions: tuple[tuple[str, str], ...]) -> dict[str, list[str]]:
    """The `where` of a query. A field that is given twice may have either value."""
    return {field: [v for f, v in conditions if f == field] for field, _ in conditions}


def download(file: IO[bytes], media_type: str, word: str, suffix: str) -> Response:
    """A file for the browser to save, under the word's name."""
    name = slug(word) or "word"
    return send_file(file, media_type, as_attachment=True, download_name=name + suffix)

"""One self-contained HTML page on a list of words."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ntsg.analysis.groups import By, keys_of, split_by
from ntsg.analysis.surveys import WordSurvey, survey
from ntsg.corpus import Reading, list_files
from ntsg.corpus.reading import DEFAULT_READING
from ntsg.corpus.sources import Source
from ntsg.io.outputs import check_output
from ntsg.io.replacement import PathLike, check_writable, replacing
from ntsg.model import Model
from ntsg.report import charts, style
from ntsg.report.labels import place_labels
from ntsg.report.maps import sense_map
from ntsg.report.tables import table_paths, write_tables

_MAP_WORDS = 15  # for each sense


def report(
    model: Model,
    words: Iterable[str],
    output: PathLike,
    *,
    corpus: Source | None = None,
    reading: Reading = DEFAULT_READING,
    by: By = None,
    passages: int = 3,
    csv: PathLike | None = None,
    force: bool = False,
) -> list[WordSurvey]:
    """Write a page with the words' senses, neighbours and maps, and return what it shows.

    A `corpus` adds counts and passages, as in `survey`. `csv` is a folder for the same tables.
    Files that are not an earlier report's are replaced only with `force`.
    """
    if keys_of(by) and corpus is None:
        raise ValueError("by= (--by) groups the documents of a corpus; give corpus= (--corpus)")
    source = [] if corpus is None else corpus
    _check_outputs(Path(output), csv, list_files(source, reading), force)
    surveys = survey(model, words, source, reading=reading, by=by, passages=passages)
    surveys = list({found.word: found for found in surveys}.values())
    if not surveys:
        raise ValueError("a report needs at least one word")
    page = _render(model, surveys, by, has_corpus=corpus is not None)
    with replacing(output) as partial:
        partial.write_bytes(page.encode())
    if csv is not None:
        write_tables(surveys, csv)
    return surveys


def _check_outputs(page: Path, csv: PathLike | None, inputs: list[Path], force: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"cannot write a page to {page}; end its name in .html")
    check_output(page, "report", force, inputs)
    if csv is None:
        return
    if Path(csv).is_file():
        raise NotADirectoryError(f"{csv} is a file; give csv= (--csv) a folder")
    if not Path(csv).is_dir():
        return check_writable(csv)
    for path in table_paths(csv):
        check_output(path, "table", force, inputs)


def _render(model: Model, surveys: list[WordSurvey], by: By, has_corpus: bool) -> str:
    templates = Environment(
        loader=PackageLoader("ntsg.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    templates.filters |= {"percent": style.percent, "thousands": "{:,}".format}
    templates.globals |= {"chart": charts.chart, "FEW": charts.FEW, "place_labels": place_labels}
    templates.globals["colors"] = len(style.PALETTE)
    # The page's policy allows this one style sheet, by its hash, and nothing else at all.
    sheet = templates.get_template("style.html").render(palette=style.PALETTE)
    field, period = split_by(keys[0]) if len(keys := keys_of(by)) == 1 else (" / ".join(keys), None)
    return templates.get_template("page.html").render(
        sheet=Markup(sheet),
        sheet_hash=b64encode(sha256(sheet.encode()).digest()).decode(),
        model=model,
        surveys=surveys,
        maps={found.word: sense_map(model, found.word, _MAP_WORDS) for found in surveys},
        has_corpus=has_corpus,
        field=field,
        period=period,
    )


def _shown(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return style.printable(value)
    return round(value, 2) if isinstance(value, float) else value

"""What a report writes: one self-contained page and, if asked, its tables and charts as files."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from matplotlib.figure import Figure

from ntsg.analysis.tables import Row
from ntsg.errors import InputError
from ntsg.io.marks import marked_kind
from ntsg.io.outputs import check_output, check_outside_corpus
from ntsg.io.replacement import PathLike, check_writable, replacing
from ntsg.report import style
from ntsg.report.charts import Chart
from ntsg.report.figures import FORMATS, drawing, save
from ntsg.report.tables import write_tables
from ntsg.report.templating import configure


@dataclass(frozen=True)
class Outputs:
    page: PathLike | None
    csv: PathLike | None
    charts: PathLike | None
    chart_format: str
    force: bool
    inputs: Sequence[Path] = ()

    def check(self, tables: Iterable[str]) -> None:
        """Raise now if an output could not be written, so that no work is wasted."""
        if self.page is not None:
            if Path(self.page).suffix.lower() not in (".html", ".htm"):
                raise InputError(f"cannot write a page to {self.page}; end its name in .html")
            check_output(Path(self.page), "report", self.force, self.inputs)
        if f".{self.chart_format}" not in FORMATS:
            raise InputError(f"chart_format must be svg, pdf or png, not {self.chart_format!r}")
        self._check_folder("csv", self.csv, tables, "table")
        self._check_folder("charts", self.charts, (), "picture")

    def write(
        self,
        template: str,
        tables: Mapping[str, Iterable[Row]],
        charts: Mapping[str, Chart],
        **shown: Any,
    ) -> None:
        files = {
            key: f"{_file_name(n, key)}.{self.chart_format}" for n, key in enumerate(charts, 1)
        }
        self._check_folder("charts", self.charts, files.values(), "picture")
        images = {}
        with drawing("".join(chart.text for chart in charts.values())) as lacking:
            for key, chart in charts.items():
                figure = chart.draw()
                if self.charts is not None:
                    Path(self.charts).mkdir(exist_ok=True)
                    save(figure, Path(self.charts, files[key]), lacking)
                if self.page is not None:
                    images[key] = _data_url(figure), _data_url(chart.arrange(figure, narrow=True))
        if self.charts is not None:
            self._remove_earlier_charts(Path(self.charts), set(files.values()))
        if self.page is not None:
            page = _rendered(template, charts=charts, images=images, **shown)
            with replacing(self.page) as partial:
                partial.write_bytes(page.encode())
        if self.csv is not None:
            write_tables(tables, self.csv)

    def _remove_earlier_charts(self, folder: Path, current: set[str]) -> None:
        """Delete an earlier report's charts, known by both ntsg's mark and a numbered name."""
        for path in folder.glob("[0-9][0-9]*"):
            is_chart = re.fullmatch(r"\d\d+-[\w-]*\.(svg|pdf|png)", path.name)
            if is_chart and marked_kind(path) == "picture":
                # A file system may ignore case, so the names alone cannot tell.
                kept = (*self.inputs, *(folder / name for name in current))
                if not any(other.exists() and path.samefile(other) for other in kept):
                    path.unlink()

    def _check_folder(
        self, setting: str, folder: PathLike | None, names: Iterable[str], kind: str
    ) -> None:
        if folder is None:
            return
        if Path(folder).is_file():
            raise NotADirectoryError(f"{folder} is a file; give {setting}= (--{setting}) a folder")
        if not Path(folder).is_dir():
            if kind == "table" and not self.force:
                check_outside_corpus(folder, self.inputs)
            return check_writable(folder)
        for name in names:
            check_output(Path(folder, name), kind, self.force, self.inputs)


def _data_url(figure: Figure) -> str:
    figure.savefig(image := BytesIO(), format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"


def _file_name(number: int, word: str) -> str:
    """The number keeps apart words that differ only in case or punctuation."""
    return f"{number:02}-{style.slug(word)}"


def _rendered(template: str, **shown: Any) -> str:
    templates = Environment(loader=PackageLoader("ntsg.report"))
    configure(templates)
    templates.globals |= shown
    # The page's policy allows this one style sheet, by its hash, and the images within it.
    sheet = templates.get_template("style.html").render(palette=style.PALETTE)
    digest = b64encode(sha256(sheet.encode()).digest()).decode()
    return templates.get_template(template).render(sheet=Markup(sheet), sheet_hash=digest)

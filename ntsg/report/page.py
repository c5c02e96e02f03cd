"""One self-contained HTML page on a list of words."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ntsg.analysis.groups import By, keys_of
from ntsg.corpus.index import Index
from ntsg.corpus.indexing import CorpusOrIndex
from ntsg.errors import InputError
from ntsg.io.replacement import PathLike
from ntsg.model import Model
from ntsg.report.charts import word_chart
from ntsg.report.labels import place_labels
from ntsg.report.maps import sense_map
from ntsg.report.outputs import Outputs
from ntsg.report.passages import SUBSENSE_NEIGHBORS, WordSurvey, survey
from ntsg.report.tables import survey_tables
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources import list_files


def report(
    model: Model,
    words: Iterable[str],
    output: PathLike,
    *,
    corpus: CorpusOrIndex | None = None,
    reading: Reading = DEFAULT_READING,
    by: By = None,
    passages: int = 3,
    csv: PathLike | None = None,
    charts: PathLike | None = None,
    chart_format: str = "svg",
    force: bool = False,
    inputs: Sequence[Path] = (),
) -> list[WordSurvey]:
    """Write a page with the words' senses, neighbours and maps, and return what it shows.

    A `corpus` or an index adds counts, collocates and passages, as in `survey`. `csv` is a folder
    for the same tables, and `charts` one for the charts. Files that do not carry the mark of an
    earlier report are replaced only with `force`. The corpus's files and any other `inputs` are
    never replaced.
    """
    if keys_of(by) and corpus is None:
        raise InputError("by= (--by) groups the documents of a corpus; give corpus= (--corpus)")
    source = [] if corpus is None else corpus
    if not isinstance(source, Index):
        inputs = [*inputs, *list_files(source, reading)]
    if reading.metadata:
        inputs = [*inputs, Path(reading.metadata)]
    outputs = Outputs(output, csv, charts, chart_format, force, inputs)
    outputs.check(survey_tables([]))
    surveys = survey(model, words, source, reading=reading, by=by, passages=passages)
    surveys = list({found.word: found for found in surveys}.values())
    if not surveys:
        raise InputError("a report needs at least one word")
    drawn = {
        each.word: word_chart(each.word, [use.sense for use in each.senses], each.groups)
        for each in surveys
        if each.groups
    }
    outputs.write(
        "senses.html",
        survey_tables(surveys),
        drawn,
        model=model,
        surveys=surveys,
        maps={found.word: sense_map(model, found.word) for found in surveys},
        place_labels=place_labels,
        subsense_neighbors=SUBSENSE_NEIGHBORS,
        has_corpus=corpus is not None,
        by=" / ".join(keys_of(by)),
    )
    return surveys

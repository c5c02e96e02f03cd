"""The commands that show a model as a whole."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ntsg
from ntsg.cli.flags import VectorsEncoding, VectorsPath, given_reading, with_reading
from ntsg.cli.options import CorpusPaths, Json, ModelPath, Topn
from ntsg.cli.output import print_json, print_line, print_table
from ntsg.errors import InputError


def info(path: VectorsPath, encoding: VectorsEncoding = "utf-8", json: Json = False) -> None:
    """Check a model's file, and show its size, back end, settings and timings."""
    from ntsg.queries.imported import IMPORTED

    model = ntsg.load(path, verify=True, encoding=encoding)
    if model.parts.trained_with == IMPORTED:
        return _describe_vectors(path, len(model), model.settings.dim, json)
    vocabulary = model.parts.vocabulary
    # A phrase's tokens are counted under its words already.
    phrase_ids = vocabulary.phrases[:, 0]
    tokens = int(vocabulary.seen.sum() - vocabulary.seen[phrase_ids].sum())
    facts: dict[str, Any] = {
        "file": str(path),
        "bytes": path.stat().st_size,
        "checksum": "verified",
        "words": len(model),
        "tokens": tokens,
        "backend": model.backend.name,
        "trained_with": model.parts.trained_with,
    }
    settings, timings = model.settings.stored(), model.timings
    if json:
        return print_json(facts | {"settings": settings, "timings": timings})
    stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in timings.items())
    overview = [
        ("file", f"{path}, {facts['bytes'] / 1e6:,.1f} MB, checksum verified"),
        ("corpus", f"{facts['tokens']:,} tokens, {facts['words']:,} words"),
        ("back end", f"{facts['backend']} in use; trained with {facts['trained_with']}"),
        ("training", f"{sum(timings.values()):.1f} s: {stages}"),
    ]
    print_table((), overview, "<<")
    print_line()
    rows = [(name, _format_setting(value)) for name, value in settings.items() if value is not None]
    print_table(("setting", "value"), rows, "<<")


@with_reading
def topics(
    path: ModelPath,
    corpus: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="Add each topic's coherence (NPMI) in this text; repeat it for more.",
            exists=True,
            allow_dash=True,
        ),
    ] = None,
    topn: Topn = 10,
    json: Json = False,
    **flags: Any,
) -> None:
    """List the topics, with their shares of the tagged words and their likeliest words."""
    model = ntsg.load(path)
    if not (topic_model := model.parts.topics):
        raise InputError(
            f"{path} is a {model.settings.model} model; for topics, train --model ntsg"
        )
    records: list[dict[str, Any]] = [
        {"topic": topic, "share": share, "words": dict(model.topic_words(topic, topn))}
        for topic, share in enumerate(topic_model.shares.tolist())
    ]
    columns = {"topic": "d", "share": ".1%"}
    if corpus:
        columns["coherence"] = ".3f"
        scores = model.coherence(corpus, reading=given_reading(flags)).tolist()
        records = [each | {"coherence": score} for each, score in zip(records, scores, strict=True)]
    if json:
        return print_json(records)
    rows = [
        [
            *(format(each[name], spec) for name, spec in columns.items()),
            ", ".join(map(str, each["words"])),
        ]
        for each in records
    ]
    print_table([*columns, "words"], rows, ">" * len(columns) + "<")


@with_reading
def perplexity(path: ModelPath, files: CorpusPaths, json: Json = False, **flags: Any) -> None:
    """Print the topics' perplexity on held-out text, to choose their number. Lower is better."""
    value = ntsg.load(path).perplexity(files, reading=given_reading(flags))
    if json:
        return print_json({"perplexity": value})
    print_line(f"{value:.1f}")


def _describe_vectors(path: Path, words: int, dim: int, json: bool) -> None:
    """Vectors from another program have no settings or timings to show."""
    size = path.stat().st_size
    if json:
        return print_json({"file": str(path), "bytes": size, "words": words, "dim": dim})
    rows = [("file", f"{path}, {size / 1e6:,.1f} MB"), ("vectors", f"{words:,} words, dim {dim}")]
    print_table((), rows, "<<")


def _format_setting(value: object) -> str:
    if isinstance(value, tuple):
        return f"{len(value):,} listed"
    return f"{value:.3g}" if isinstance(value, float) else str(value)

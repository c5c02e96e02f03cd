"""The commands that stream texts through a model. A blank text keeps its place."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ntsg
from ntsg.cli import options
from ntsg.cli.output import note, print_json, print_line
from ntsg.corpus import Reading, read_documents
from ntsg.io.replacement import replacing
from ntsg.queries.batches import in_batches
from ntsg.queries.lookup import Text
from ntsg.runtime.progress import Meter, Progress


class Method(StrEnum):
    mean = "mean"
    blocks = "blocks"


def tag(
    path: options.ModelPath,
    files: options.CorpusPaths,
    json: Annotated[bool, Option("--json", help="Print a line of JSON for each text.")] = False,
    threads: options.Threads = None,
    encoding: options.Encoding = Reading.encoding,
    text_field: options.TextField = Reading.text_field,
    shards: options.Shards = Reading.shards,
) -> None:
    """Print each text as a line of token/topic/sense."""
    model = ntsg.load(path, threads=threads)
    for tokens in model.tag_batch(_texts(files, Reading(encoding, text_field, shards))):
        if json:
            print_json([token._asdict() for token in tokens])
        else:
            print_line(" ".join(map(_marked, tokens)))


def embed(
    path: options.ModelPath,
    files: options.CorpusPaths,
    output: options.Output,
    method: Annotated[
        Method | None,
        Option(help="mean is dense (.npy), blocks sparse (.npz). By default, the suffix decides."),
    ] = None,
    threads: options.Threads = None,
    encoding: options.Encoding = Reading.encoding,
    text_field: options.TextField = Reading.text_field,
    shards: options.Shards = Reading.shards,
) -> None:
    """Write a vector for each text, as the rows of a matrix."""
    from ntsg.cli.matrices import write_dense, write_sparse

    options.check_output(output, [path, *files])
    method = method or (Method.blocks if output.suffix.lower() == ".npz" else Method.mean)
    suffix, write = (".npy", write_dense) if method is Method.mean else (".npz", write_sparse)
    if output.suffix.lower() != suffix:
        raise ValueError(f"--method {method} writes a {suffix} file; give -o that suffix")
    model = ntsg.load(path, threads=threads)
    width = model.document_vectors([], method).shape[1]
    texts = _texts(files, Reading(encoding, text_field, shards))
    batches = in_batches(lambda batch: model.document_vectors(batch, method), texts, len, threads)
    with replacing(output) as partial, Progress(shown=True).stage("embed", None, "texts") as meter:
        rows = write(partial, _counted(batches, meter), width)
    note(f"wrote {output}: {rows:,} rows of {width:,}")


def _texts(files: list[Path], reading: Reading) -> Iterator[Text]:
    return (document.text for document in read_documents(files, reading, keep_blank=True))


def _counted(batches: Iterator[Any], meter: Meter) -> Iterator[Any]:
    for batch in batches:
        yield batch
        meter.advance(batch.shape[0])


def _marked(token: ntsg.Token) -> str:
    text, _, _, topic, sense = token
    return f"{text}/{'-' if topic is None else topic}/{'-' if sense is None else sense}"

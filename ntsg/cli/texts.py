"""The commands that stream texts through a model. A blank text keeps its place."""

import sys
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

from typer import Option

import ntsg
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.inputs import input_files
from ntsg.cli.output import note
from ntsg.cli.tagged import json_lines, tagged_lines
from ntsg.errors import InputError
from ntsg.io.outputs import check_output
from ntsg.io.replacement import replacing
from ntsg.queries.tokens import TEXTS_AT_ONCE
from ntsg.runtime.batches import batched, in_batches
from ntsg.runtime.progress import Meter, Progress
from ntsg.runtime.threads import available_cores, ordered_map
from ntsg.sources import read_documents, read_texts


class Method(StrEnum):
    mean = "mean"
    blocks = "blocks"
    topics = "topics"


@with_reading
def tag(
    path: options.ModelPath,
    files: options.CorpusPaths,
    json: Annotated[bool, Option("--json", help="Print a line of JSON for each text.")] = False,
    threads: options.Threads = None,
    **flags: Any,
) -> None:
    """Print each text as a line of token/topic/sense, with ? where no sense fits."""
    model = ntsg.load(path, threads=threads)
    documents = read_documents(files, given_reading(flags), keep_blank=True)
    lines = partial(json_lines if json else tagged_lines, model)
    batches = batched(documents, lambda document: len(document.text), TEXTS_AT_ONCE)
    for batch in ordered_map(lines, batches, threads or available_cores()):
        sys.stdout.write(batch)


@with_reading
def embed(
    path: options.ModelPath,
    files: options.CorpusPaths,
    output: options.Output,
    method: Annotated[
        Method | None,
        Option(
            help="mean is dense (.npy), blocks sparse (.npz); by default, the suffix decides. "
            "topics gives each text's topic shares (.npy)."
        ),
    ] = None,
    force: options.Force = False,
    threads: options.Threads = None,
    **flags: Any,
) -> None:
    """Write a vector for each text, as the rows of a matrix."""
    from ntsg.cli.matrices import write_dense, write_sparse

    reading = given_reading(flags)
    check_output(output, "matrix", force, input_files(flags, files, path))
    method = method or (Method.blocks if output.suffix.lower() == ".npz" else Method.mean)
    suffix, write = (".npz", write_sparse) if method is Method.blocks else (".npy", write_dense)
    if output.suffix.lower() != suffix:
        raise InputError(f"--method {method} writes a {suffix} file; give -o that suffix")
    model = ntsg.load(path, threads=threads)

    def rows_for(texts: list) -> Any:
        if method is Method.topics:
            return model.document_topics(texts)
        return model.document_vectors(texts, method)

    width = rows_for([]).shape[1]
    texts = read_texts(files, reading)
    batches = in_batches(rows_for, texts, len, threads)
    with replacing(output) as file, Progress(shown=True).stage("embed", None, "texts") as meter:
        rows = write(file, _counted(batches, meter), width)
    note(f"wrote {output}: {rows:,} rows of {width:,}")


def _counted(batches: Iterator[Any], meter: Meter) -> Iterator[Any]:
    for batch in batches:
        yield batch
        meter.advance(batch.shape[0])

"""The commands that stream texts through a model. A blank text keeps its place."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import tee
from typing import Annotated, Any

from typer import Option

import ntsg
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.output import note, print_json, print_line
from ntsg.corpus import list_files, read_documents, read_texts
from ntsg.corpus.records import NO_FIELDS
from ntsg.io.outputs import check_output
from ntsg.io.replacement import replacing
from ntsg.queries.batches import in_batches
from ntsg.queries.examples import key_of
from ntsg.runtime.progress import Meter, Progress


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
    documents, again = tee(read_documents(files, given_reading(flags), keep_blank=True))
    tagged = model.tag_batch(document.text for document in documents)
    for tokens, document in zip(tagged, again, strict=True):
        if json:
            listed = [token._asdict() for token in tokens]
            is_record = document.fields is not NO_FIELDS
            print_json({**document.fields, "tokens": listed} if is_record else listed)
        else:
            print_line(" ".join([_marked(model, token) for token in tokens]))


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
    check_output(output, "matrix", force, [path, *list_files(files, reading)])
    method = method or (Method.blocks if output.suffix.lower() == ".npz" else Method.mean)
    suffix, write = (".npz", write_sparse) if method is Method.blocks else (".npy", write_dense)
    if output.suffix.lower() != suffix:
        raise ValueError(f"--method {method} writes a {suffix} file; give -o that suffix")
    model = ntsg.load(path, threads=threads)

    def rows_for(texts: list) -> Any:
        if method is Method.topics:
            return model.document_topics(texts)
        return model.document_vectors(texts, method)

    width = rows_for([]).shape[1]
    texts = read_texts(files, reading)
    batches = in_batches(rows_for, texts, len, threads)
    with replacing(output) as partial, Progress(shown=True).stage("embed", None, "texts") as meter:
        rows = write(partial, _counted(batches, meter), width)
    note(f"wrote {output}: {rows:,} rows of {width:,}")


def _counted(batches: Iterator[Any], meter: Meter) -> Iterator[Any]:
    for batch in batches:
        yield batch
        meter.advance(batch.shape[0])


def _marked(model: ntsg.Model, token: ntsg.Token) -> str:
    text, _, _, topic, sense = token
    if sense is None:
        label = "?" if topic is not None or text in model else "-"
    else:
        label = key_of(token.name) if token.name else str(sense)
    form = re.sub(r"\s+", "_", text) if " " in text or not text.isprintable() else text
    return f"{form}/{'-' if topic is None else topic}/{label}"

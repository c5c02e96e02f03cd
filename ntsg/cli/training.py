"""The commands that read a corpus and write a model or a tagging."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ntsg
from ntsg.cli.flags import READING, RUNNING, TOPICS, given_settings, with_settings
from ntsg.cli.inputs import input_files
from ntsg.cli.options import CORPUS_ARGUMENT, CorpusPaths, Force, Output
from ntsg.cli.output import note
from ntsg.errors import InputError
from ntsg.io.outputs import check_output
from ntsg.runtime.mpi import get_ranks

GibbsLda = Annotated[
    tuple[Path, Path] | None,
    Option(metavar="WORDMAP TASSIGN", help="Import a GibbsLDA++ tagging instead of a corpus."),
]
PhraseList = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Like --phrases, and also join the phrases in this file, which has one on each line.",
        rich_help_panel="Reading",
    ),
]


@with_settings()
def train(
    corpus: CorpusPaths,
    output: Output,
    force: Force = False,
    phrase_list: PhraseList = None,
    **flags: Any,
) -> None:
    """Train a model on text, or on a tagging from `ntsg lda`.

    A setting with no default below follows the model and the size of the corpus.
    """
    ranks = get_ranks(bool(flags["mpi"]))
    with ranks.together():
        settings = given_settings(flags | {"phrase_list": phrase_list})
        if ranks.rank == 0:
            check_output(output, "model", force, input_files(flags, corpus, phrase_list))
        model = ntsg.train(corpus, **settings)
        if ranks.rank == 0:
            model.save(output, force=force)
            if settings.get("progress", True):
                note(f"wrote {output}; next, try: ntsg senses {output} WORD")


@with_settings(READING + TOPICS + RUNNING)
def lda(
    output: Output,
    corpus: Annotated[list[Path] | None, CORPUS_ARGUMENT] = None,
    gibbslda: GibbsLda = None,
    force: Force = False,
    phrase_list: PhraseList = None,
    **flags: Any,
) -> None:
    """Tag a corpus with topics once, to train several models from it."""
    if bool(corpus) == bool(gibbslda):
        raise InputError("give either a corpus or --gibbslda WORDMAP TASSIGN")
    settings = given_settings(flags | {"phrase_list": phrase_list})
    inputs = input_files(flags, corpus, phrase_list, *(gibbslda or ()))
    check_output(output, "tagging", force, inputs)
    if gibbslda:
        from ntsg.topics.gibbslda import read_gibbslda

        tagging = read_gibbslda(*gibbslda, **settings)
    else:
        tagging = ntsg.fit_topics(corpus or [], **settings)
    tagging.save(output, force=force)
    if settings.get("progress", True):
        note(f"wrote {output}; next, try: ntsg train {output} -o MODEL")

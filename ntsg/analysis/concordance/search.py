"""Finding a word in a corpus: `ntsg.concordance`, and `ntsg.index`, which makes that fast."""

from collections.abc import Mapping
from typing import Any

from ntsg.analysis.arguments import whole_number
from ntsg.analysis.concordance.listing import Concordance
from ntsg.analysis.concordance.sense_labels import find_sense
from ntsg.analysis.groups import By
from ntsg.corpus.excerpts import SHOWN_WORDS
from ntsg.corpus.index import Index
from ntsg.corpus.indexing import CorpusOrIndex, index_of
from ntsg.errors import InputError
from ntsg.model import Model
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense
from ntsg.runtime.progress import Progress
from ntsg.settings import DEFAULT_READING, Reading


def index(
    model: Model,
    corpus: CorpusOrIndex,
    *,
    reading: Reading = DEFAULT_READING,
    progress: bool = False,
) -> Index:
    """Read a corpus once, so that later queries need not. An index holds the corpus's whole text.

    Args:
        model: The index serves this model, and any other with the same vocabulary and word rule.
        corpus: Any corpus that `train` takes. The path of a saved index opens that index.
        reading: How the corpus's files are read.
        progress: Show progress on standard error.

    Example:
        >>> ntsg.index(model, "corpus.txt").save("corpus.index")
    """
    encoder = _checked_lookup(model).encoder
    with model.parts.unchanged(), Progress(shown=progress).stage("index", None) as meter:
        return index_of(corpus, encoder, reading, model.threads, advance=meter.advance)


def concordance(
    model: Model,
    corpus: CorpusOrIndex,
    word: str,
    sense: int | str | Sense | None = None,
    where: Mapping[str, Any] | None = None,
    sample: int | None = None,
    *,
    seed: int = 0,
    sort: str | None = None,
    fields: By = None,
    context: int | None = SHOWN_WORDS,
    reading: Reading = DEFAULT_READING,
) -> Concordance:
    """Every use of a word or phrase, within longer phrases too, with the sense that `tag` gives.

    Args:
        model: The model whose senses the uses get.
        corpus: Any corpus that `train` takes, an index, or the path of one.
        word: A word that the model knows, or several in a row.
        sense: Keep only this one: a `Sense`, its number, its name or "none of these". A
            sub-sense's number is a string, such as "0.1".
        where: The values or ranges that a document's fields must have, as in {"bloc": "East"}.
        sample: Keep a random sample of this many of the uses that remain.
        seed: The seed of that sample.
        sort: "left", "right" or a field. By default, the uses are in the corpus's order.
        fields: Fields to list with each use, besides those of `where` and `sort`.
        context: How many words to show on each side. None shows the whole document.
        reading: How the corpus's files are read.

    Example:
        >>> for use in ntsg.concordance(model, "corpus.txt", "bank", sample=5, sort="left"):
        ...     print(use.before, use.word, use.after, use.sense, use.origin)
    """
    lookup = _checked_lookup(model)
    with model.parts.unchanged():
        form, ids = _form_and_ids(lookup, word)
        # Mistakes are refused before any reading.
        if sense is not None:
            find_sense(model, form, sense)
        for name, value in [("sample", sample), ("seed", seed), ("context", context)]:
            whole_number(name, value or 0)
        indexed = index_of(corpus, lookup.encoder, reading, model.threads, only=ids[:1])
        with indexed.unchanged():
            if len(ids) > 1:
                places, last_places = indexed.places_of_sequence(ids)
            elif ids[0] >= 0:
                places = last_places = indexed.places_of(ids[0])
            else:  # only the model's subwords know the word
                places = last_places = indexed.places_of_unknown(form)
    uses = Concordance(model, indexed, form, ids[0] if len(ids) == 1 else -1, places, last_places)
    uses = uses.with_context(context).with_fields(fields)
    uses = uses if where is None else uses.where(where)
    uses = uses if sense is None else uses.with_sense(sense)
    uses = uses if sample is None else uses.sample(sample, seed)
    return uses if sort is None else uses.sorted(sort)


def _checked_lookup(model: Model) -> Lookup:
    if not isinstance(model, Model):
        raise InputError(f"model must be a Model, from `train` or `load`, not {model!r:.60}")
    return Lookup(model.parts)


def _form_and_ids(lookup: Lookup, word: str) -> tuple[str, list[int]]:
    """The word in the model's form and its id or, if it is several words, each one's."""
    if lookup.knows(word) or len(words := lookup.parts.tokenizer.words(word)) < 2:
        return lookup.form(word) or word, lookup.ids([word]).tolist()
    ids = list(map(lookup.find, words))
    if -1 in ids:
        raise lookup.unknown(words[ids.index(-1)])
    return " ".join(words), ids

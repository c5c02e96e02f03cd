"""A trained model and its queries. The work is done in queries/."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from itertools import chain
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from ntsg.arrays import Floats, Ids, Offsets, unit
from ntsg.backends import Backend, get_backend
from ntsg.context.absent import check_has_contexts
from ntsg.corpus.targets import Targets
from ntsg.errors import InputError, needing_extra
from ntsg.io.replacement import PathLike
from ntsg.io.schema import MODEL
from ntsg.lazy import cached_property
from ntsg.parts import Parts
from ntsg.queries import arguments, baskets, documents, predictions
from ntsg.queries.contextual import InContext
from ntsg.queries.imported import imported_parts
from ntsg.queries.lookup import Lookup, Term, Word
from ntsg.queries.neighbors import Neighbors, named, search, search_among, search_limits
from ntsg.queries.senses import Sense, describe_senses, list_senses
from ntsg.queries.tokens import TEXTS_AT_ONCE, Token, as_columns, label_texts, tag_texts
from ntsg.queries.topical import TopicalWords
from ntsg.queries.wordlist import WordList, words_of
from ntsg.runtime import batches
from ntsg.saving import is_ntsg_file, load_parts, packed, save_parts, unpacked
from ntsg.settings import DEFAULT_READING, Reading, Settings
from ntsg.sources import read_documents, read_texts
from ntsg.sources.id_sequences import is_id
from ntsg.sources.objects import rows_of
from ntsg.sources.paths import Source
from ntsg.text import Span, Text, Tokenizer

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from ntsg.corpus.indexing import CorpusOrIndex
    from ntsg.definitions.examples import Definitions

Result = TypeVar("Result")
Method = TypeVar("Method", bound=Callable)
Context = Text | Sequence[int]
Contexts = Iterable[Context | None] | None
Spans = Iterable[Span | None] | None
Terms = Term | Sequence[Term] | Sequence[float]


class QueryBatch(NamedTuple):
    targets: Targets
    static: Floats  # the targets' static vectors
    has_context: list[bool]


def _checking_file(method: Method) -> Method:
    """Raise an error, and give no answer, if the model's file is overwritten while it is read."""

    @wraps(method)
    def checked(model: "Model", *arguments: Any, **keywords: Any) -> Any:
        with model.parts.unchanged():
            return method(model, *arguments, **keywords)

    return cast(Method, checked)


def _checking_file_in_every_query(cls: type[Result]) -> type[Result]:
    """Apply `_checking_file` to all public methods, so that a new query cannot forget it."""
    operators = "__len__", "__iter__", "__contains__", "__getitem__"
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType) and (name in operators or not name.startswith("_")):
            setattr(cls, name, _checking_file(member))
    return cls


@_checking_file_in_every_query
class Model:
    """Word vectors that know a word's sense in its context. Made by `train` or `load`.

    Words and contexts are tokenized as the corpus was. `span` is the word's place in the context,
    whatever form stands there. Without it, the word's first occurrence is meant, and a context that
    lacks the word is taken to be the text around it. An unknown word raises KeyError.

    In a model of integer ids, the words are integers, and a text is a list of them.

    Example:
        >>> model = ntsg.load("model.ntsg")
        >>> model["water"], "water" in model, len(model)
    """

    def __init__(self, parts: Parts, threads: int | None = None, backend: str = "auto") -> None:
        self.parts = parts
        self.threads = Settings(threads=threads).threads  # for batches; None is all usable cores
        self._backend_name = backend
        self._lookup = Lookup(parts)
        self._words: WordList | None = None

    def __repr__(self) -> str:
        settings, words = self.settings, len(self)
        topics = f", {settings.topics} topics" if settings.topics else ""
        return f"<ntsg.Model {settings.model!r}: {words:,} words, dim {settings.dim}{topics}>"

    def __reduce__(self) -> tuple:
        # As arrays, so that a pickle holds no caches and does not depend on a file.
        return _unpickled, (*packed(self.parts), self.threads, MODEL.version)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write one file. An earlier model there stays whole until the new one is.

        Args:
            path: Where to write.
            force: Replace a file there even if it is not a model.

        Example:
            >>> model.save("copy.ntsg")
        """
        save_parts(self.parts, path, force)

    # The model itself

    @property
    def settings(self) -> Settings:
        """The settings that trained it, with every default worked out."""
        return self.parts.settings

    @property
    def tokenizer(self) -> Tokenizer:
        return self.parts.tokenizer

    @property
    def timings(self) -> dict[str, float]:
        """Wall seconds of the stages that trained it: read, topics, embed, senses."""
        return dict(self.parts.timings)

    @property
    def has_topics(self) -> bool:
        """Whether it was trained with LDA, which the queries about topics need."""
        return self.parts.topics is not None

    @property
    def granularity(self) -> str:
        """How finely the words' trees are cut into senses: "coarse", "normal" or "fine"."""
        return self.parts.inventory.granularity

    @cached_property
    def backend(self) -> Backend:
        return get_backend(self._backend_name)

    # Words

    @property
    def words(self) -> list[Any]:
        """The vocabulary, most frequent first. Changing the list does not change the model."""
        if self._words is None or self._words.is_edited:
            self._words = WordList(self)
        return self._words

    @cached_property
    @_checking_file
    def vectors(self) -> Floats:
        """The static vectors in the order of `words`: one read-only copy, made at first use."""
        vectors = np.ascontiguousarray(self.parts.words.rows()[:, : self.settings.dim])
        return np.lib.stride_tricks.as_strided(vectors, writeable=False)  # which cannot be undone

    def __len__(self) -> int:
        return len(self.parts.vocabulary)

    def __iter__(self) -> Iterator[Any]:
        return iter(words_of(self.parts))

    def __contains__(self, word: object) -> bool:
        return self._is_one_word(word) and self._lookup.find(cast(Word, word)) >= 0

    def knows(self, word: Word) -> bool:
        """Whether a word has a vector: it is in the vocabulary, or subwords can make one.

        Args:
            word: Any string.

        Example:
            >>> model.knows("water")
        """
        return self._lookup.knows(word)

    def count(self, word: Word) -> int:
        """How often the corpus had a word.

        Args:
            word: Any word that the model knows.

        Example:
            >>> model.count("water")
        """
        (id_,) = self._lookup.ids([word])
        return int(self.parts.vocabulary.seen[id_]) if id_ >= 0 else 0

    def __getitem__(self, word: Word | Sequence[Word] | np.ndarray) -> Floats:
        """The word's static vector, or a row for each of a list of words."""
        is_one = self._is_one_word(word)
        words: Any = [word] if is_one else list(arguments.several("words", cast(Iterable, word)))
        vectors = self._static(words)[1][:, : self.settings.dim]
        return vectors[0] if is_one else vectors

    def token_ids(self, text: Context) -> Ids:
        """Each token's row in `vectors`, or -1 for an unknown word.

        Args:
            text: A string, or a list of tokens.

        Example:
            >>> model.vectors[model.token_ids("water from the bank")]
        """
        return self._lookup.encoder.encode([self._lookup.text(text)]).ids

    def similarity(self, first: Word, second: Word) -> float:
        """The cosine of two static vectors.

        Args:
            first, second: The two words.

        Example:
            >>> model.similarity("water", "war")
        """
        return float(np.dot(*unit(self._static([first, second])[1][:, : self.settings.dim])))

    def most_similar(
        self,
        word: Terms | None = None,
        context: Context | None = None,
        topn: int = 10,
        *,
        span: Span | None = None,
        topic: int | None = None,
        positive: Terms = (),
        negative: Terms = (),
        among: Iterable[Word] | None = None,
    ) -> Neighbors:
        """The nearest words and their cosines.

        In a context, only the 20,000 commonest words are searched, or more for a rare word.

        Args:
            word: Any word that the model knows, a list of them, or a vector. To a model of ids, a
                list of integers is a basket of ids, and only other numbers are a vector.
            context: The text around it, as a string or a list of tokens.
            topn: How many neighbours to give.
            span: Its (start, end) in the context. By default its first occurrence counts.
            topic: Take the word under this topic, in place of a context.
            positive, negative: Words or vectors to add and to subtract, in place of either.
            among: The only words to search.

        Example:
            >>> model.most_similar("bank", context="the bank of the river", topn=5)
            >>> model.most_similar(positive=["war", "water"], negative=["bank"])
            >>> model.most_similar(model["water"], among=["war", "bank"])
        """
        terms_of = partial(baskets.terms_of, has_ids=self.settings.ids)
        added, taken = terms_of(word) + terms_of(positive), terms_of(negative)
        if context is not None and not (word is None or self._is_one_word(word) or taken):
            raise InputError(
                "the second argument is the context of one word, which is a string; "
                "to subtract words as in gensim, write most_similar([...], negative=[...])"
            )
        if not added and not taken:
            raise InputError("give a word, or positive and negative words")
        has_context = context is not None or span is not None
        if has_context + (topic is not None) + (len(added) != 1 or bool(taken)) > 1:
            raise InputError("give one of: a context, a topic, or several words")
        topn, among_ids = _checked_topn(topn), self._ids_among(among)
        if has_context:
            return self._once(partial(self._similar, topn, among_ids), added[0], context, span)[0]
        ids, static = self._lookup.terms(added + taken, self.backend)
        if topic is not None:
            if not len(ids):
                raise InputError("a topic goes with a word, not with a vector")
            with batches.blas_within(self.threads):
                return self._spelled(
                    self._topical.nearest(static[0], topic, topn, ids[0], among_ids)
                )
        signs = np.array([1] * len(added) + [-1] * len(taken), np.float32)
        query = (signs @ unit(static))[None]
        return self._nearest(query, topn, ids[None], among_ids)[0]

    def most_similar_batch(
        self,
        words: Iterable[Terms],
        contexts: Contexts = None,
        spans: Spans = None,
        topn: int = 10,
        *,
        among: Iterable[Word] | None = None,
        skip_unknown: bool = False,
    ) -> list[Neighbors]:
        """`most_similar` for many words, on all threads.

        Args:
            words, contexts, spans: Iterables of one length, as the arguments of `most_similar`.
                Without contexts, an item of `words` may also be a vector or a list of words, and a
                matrix has a query in each row.
            topn: How many neighbours to give.
            among: The only words to search.
            skip_unknown: Give an empty list for an unknown word, in place of a KeyError. In a
                list of words, the unknown ones are left out.

        Example:
            >>> model.most_similar_batch(["bank", "apple"], ["river bank", "apple juice"])
            >>> model.most_similar_batch([["bank", "water"], model["war"]])
        """
        topn, among_ids = _checked_topn(topn), self._ids_among(among)

        def nearest(listed: list[list[Term]]) -> list[Neighbors]:
            vectors, members, empty = baskets.summed_directions(self._lookup, self.backend, listed)
            return arguments.emptied(self._nearest(vectors, topn, members, among_ids), empty)

        if contexts is None and spans is None:
            return self._over_baskets(nearest, words, skip_unknown)
        similar = partial(self._similar, topn, among_ids)
        return _concatenated(self._in_batches(similar, words, contexts, spans, skip_unknown))

    # Likely companions

    @cached_property
    @_checking_file
    def output_vectors(self) -> Floats:
        """The output vectors in the order of `words`, read-only. They need `keep_outputs=True`."""
        vectors = predictions.output_rows(self.parts)[:, : self.settings.dim].copy()
        return np.lib.stride_tricks.as_strided(vectors, writeable=False)

    def predict(
        self, basket: Terms, topn: int = 10, *, among: Iterable[Word] | None = None
    ) -> Neighbors:
        """The words likeliest to occur near those given, which are themselves left out.

        A word's score is its output vector times the mean of the basket's input vectors, as they
        were trained. The model must have been trained with `keep_outputs=True`.

        Args:
            basket: A word or an id of the vocabulary, a list of them, or an input vector.
            topn: How many words to give.
            among: The only words to consider.

        Example:
            >>> baskets = [[3, 17, 5], [3, 17], [5, 8]] * 50
            >>> ntsg.train(baskets, keep_outputs=True).predict([3, 17], topn=2)
        """
        return self.predict_batch([basket], topn, among=among)[0]

    def predict_batch(
        self,
        baskets: Iterable[Terms],
        topn: int = 10,
        *,
        among: Iterable[Word] | None = None,
        skip_unknown: bool = False,
    ) -> list[Neighbors]:
        """`predict` for many baskets, on all threads.

        Args:
            baskets: An iterable of baskets, or a matrix of ids whose short rows are padded with -1.
            topn: How many words to give.
            among: The only words to consider.
            skip_unknown: Leave unknown words out of a basket, in place of a KeyError. A basket with
                no known word gets an empty list.

        Example:
            >>> baskets = [[3, 17, 5], [3, 17], [5, 8]] * 50
            >>> ntsg.train(baskets, keep_outputs=True).predict_batch([[3, 17], [8]])
        """
        predictions.output_rows(self.parts)  # a model without them is refused before any work
        chosen = _checked_topn(topn), self._ids_among(among)
        companions = partial(predictions.companions, self._lookup, *chosen)
        return self._over_baskets(companions, baskets, skip_unknown)

    # Words in context

    def vector(
        self,
        word: Word,
        context: Context | None = None,
        span: Span | None = None,
        *,
        topic: int | None = None,
    ) -> Floats:
        """A word in its context, comparable by cosine across words and contexts.

        Args:
            word: Any word that the model knows.
            context: The text around it, as a string or a list of tokens.
            span: Its (start, end) in the context. By default its first occurrence counts.
            topic: In place of a context, a topic, whose vector is then joined to the word's.

        Example:
            >>> model.vector("bank", "river bank") @ model.vector("bank", "bank loan")
        """
        if topic is None:
            with batches.blas_within(self.threads):
                return self._once(self._vectors, word, context, span)[0]
        if context is not None or span is not None:
            raise InputError("give a context or a topic, not both")
        return self._topical.concatenated(self._static([word])[1][0], topic)

    def vector_batch(
        self,
        words: Iterable[Word],
        contexts: Contexts = None,
        spans: Spans = None,
        *,
        skip_unknown: bool = False,
    ) -> Floats:
        """`vector` for many words, one a row.

        Args:
            words, contexts, spans: Iterables of one length, as the arguments of `vector`.
            skip_unknown: Give zeros for an unknown word, in place of a KeyError.

        Example:
            >>> model.vector_batch(["bank", "apple"], ["river bank", "apple juice"])
        """
        rows = self._in_batches(self._vectors, words, contexts, spans, skip_unknown)
        return _stacked(rows, self.settings.dim + self.parts.space.size)

    def senses(self, word: Word, topn: int = 10) -> list[Sense]:
        """A word's senses, commonest first; or, if you defined them, in your order.

        Args:
            word: Any word that the model knows.
            topn: How many neighbours each sense lists.

        Example:
            >>> [(sense.share, sense.neighbors) for sense in model.senses("bank", topn=3)]
        """
        check_has_contexts(self.parts.space)
        return describe_senses(
            self.parts, self.backend, *self._static([word]), _checked_topn(topn)
        )[0]

    def senses_batch(
        self, words: Iterable[Word], topn: int = 10, *, skip_unknown: bool = False
    ) -> list[list[Sense]]:
        """`senses` for many words.

        Args:
            words: An iterable of words.
            topn: How many neighbours each sense lists.
            skip_unknown: Give an empty list for an unknown word, in place of a KeyError.

        Example:
            >>> model.senses_batch(["bank", "apple"])
        """

        def describe(batch: QueryBatch) -> list[list[Sense]]:
            return describe_senses(
                self.parts, self.backend, batch.targets.words, batch.static, topn
            )

        _checked_topn(topn)
        check_has_contexts(self.parts.space)
        return _concatenated(self._in_batches(describe, words, skip_unknown=skip_unknown))

    def sense_vectors(self, word: Word) -> Floats:
        """A unit vector for each of a word's senses, comparable with the static vectors.

        Args:
            word: Any word that the model knows.

        Example:
            >>> model.sense_vectors("bank") @ model["water"]
        """
        check_has_contexts(self.parts.space)
        return list_senses(self.parts, self.backend, *self._static([word])).vectors[
            :, : self.settings.dim
        ]

    def disambiguate(self, word: Word, context: Context, span: Span | None = None) -> Floats:
        """The probability of each of `senses(word)`. The remainder is that of "none of these".

        Args:
            word: Any word that the model knows.
            context: The text around it, as a string or a list of tokens.
            span: Its (start, end) in the context. By default its first occurrence counts.

        Example:
            >>> model.disambiguate("bank", "They walked along the bank.")
        """
        return self._once(self._probabilities, word, context, span)[0]

    def disambiguate_batch(
        self,
        words: Iterable[Word],
        contexts: Contexts,
        spans: Spans = None,
        *,
        skip_unknown: bool = False,
    ) -> list[Floats]:
        """`disambiguate` for many words.

        Args:
            words, contexts, spans: Iterables of one length, as the arguments of `disambiguate`.
            skip_unknown: Give an empty array for an unknown word, in place of a KeyError.

        Example:
            >>> model.disambiguate_batch(["bank", "apple"], ["river bank", "apple juice"])
        """
        return _concatenated(
            self._in_batches(self._probabilities, words, contexts, spans, skip_unknown)
        )

    def with_senses(
        self,
        senses: "Definitions | None" = None,
        corpus: "CorpusOrIndex | None" = None,
        *,
        granularity: str | None = None,
        reading: Reading = DEFAULT_READING,
    ) -> "Model":
        """A new model with your own senses for some words, or with the found ones cut another way.

        Args:
            senses: For each word, its senses by name, each with a list of examples. An example is a
                text, or a text and the word's span in it; a text that lacks the word is a few cue
                words. To keep a found sense, list it, as an item of `senses(word)` or by number.
                Uses that fit no sense are "none of these". Other words keep their senses.
            corpus: Text from which each sense learns more uses like its examples, and its share.
            granularity: "coarse", "normal" or "fine", for the words that nobody has defined.
            reading: How the corpus's files are read.

        Example:
            >>> river, money = "They fished from the bank", "The bank lent the money"
            >>> mine = model.with_senses({"bank": {"river": [river], "money": [money]}})
            >>> model.with_senses(granularity="fine").senses("war")
        """
        check_has_contexts(self.parts.space)
        if corpus is not None and not senses:
            raise InputError("a corpus serves the senses that you define; give some")
        inventory = self.parts.inventory
        if senses is not None:
            from ntsg.definitions.fitting import defined_inventory

            given = senses, corpus, reading
            inventory = defined_inventory(self.parts, self.backend, *given, self.threads)
        if granularity is not None:
            inventory = inventory.cut(granularity)
        return Model(replace(self.parts, inventory=inventory), self.threads, self._backend_name)

    # Texts

    def tag(self, text: Context) -> list[Token]:
        """Each token with its offsets in the text, its topic and its sense.

        Args:
            text: A string, or a list of tokens.

        Example:
            >>> [(token.text, token.sense) for token in model.tag("Water from the bank")]
        """
        check_has_contexts(self.parts.space)
        return next(tag_texts(self.parts, self.backend, [self._lookup.text(text)]))

    def tag_batch(self, texts: Source) -> Iterator[list[Token]]:
        """`tag` for a stream of any length, in bounded memory.

        Args:
            texts: Strings or token lists, a data frame, or the `Path` of a corpus.

        Example:
            >>> list(model.tag_batch(["river bank", "apple juice"]))
        """
        check_has_contexts(self.parts.space)
        tag = partial(tag_texts, self.parts, self.backend)
        return chain.from_iterable(self._over_texts(tag, self._texts(texts), TEXTS_AT_ONCE))

    def tag_arrays(self, texts: Source) -> dict[str, np.ndarray]:
        """What `tag_batch` gives, as columns of integers with an entry for each token.

        `text` is the index of the token's text, `start` and `end` are its offsets there, and `word`
        is its index in `words`. An unknown `word` is -1, and so is a `topic` or a `sense` that is
        None in a `Token`. Those last three are int32 and the others int64, for 36 bytes a token.

        Args:
            texts: Strings or token lists, a data frame, or the `Path` of a corpus.

        Example:
            >>> columns = model.tag_arrays(["river bank", "apple juice"])
            >>> columns["sense"][columns["text"] == 0]
        """
        check_has_contexts(self.parts.space)
        label = partial(label_texts, self.parts, self.backend)
        return as_columns(list(self._over_texts(label, self._texts(texts), TEXTS_AT_ONCE)))

    def document_vectors(self, texts: Source, method: str = "mean") -> Any:
        """One row a text. A text with no known word gets zeros.

        Args:
            texts: Strings or token lists, a data frame, or the `Path` of a corpus.
            method: "mean" averages each word's vector joined to its topic's, and gives an array.
                "blocks" has a block of columns for each topic, and gives a SciPy sparse matrix.

        Example:
            >>> model.document_vectors(["river bank", "apple juice"])
        """
        if method not in ("mean", "blocks"):
            raise InputError(f"method must be 'mean' or 'blocks', not {method!r}")
        parts, texts = self.parts, self._texts(texts)
        if method == "mean":
            rows = self._over_ids(partial(documents.mean_vectors, parts, self.backend), texts)
            return _stacked(rows, self.settings.dim * (1 + self.has_topics))
        listed = list(self._over_ids(partial(documents.list_blocks, self._memberships), texts))
        return documents.block_vectors(parts, self.backend, listed, self.threads)

    # Topics, and the paper's read-out

    def topic_words(self, topic: int, topn: int = 10) -> Neighbors:
        """A topic's likeliest words, with Pr(word | topic).

        Args:
            topic: Its number, from 0.
            topn: How many words to give.

        Example:
            >>> model.topic_words(3, topn=5)
        """
        return self._spelled(self._topical.top_words(topic, _checked_topn(topn)))

    def document_topics(self, texts: Source) -> Floats:
        """A row of topic shares for each text. One with only stop or unknown words gets zeros.

        Args:
            texts: Strings or token lists, a data frame, or the `Path` of a corpus.

        Example:
            >>> model.document_topics(["river bank", "apple juice"]).argmax(axis=1)
        """
        topics = self._topical.topics
        shares = self._over_ids(partial(topics.document_shares, self.backend), self._texts(texts))
        return _stacked(shares, topics.count)

    def coherence(
        self, corpus: Source, topn: int = 10, *, reading: Reading = DEFAULT_READING
    ) -> Floats:
        """For each topic, the mean NPMI of its main words within ten tokens: from -1 to 1.

        Args:
            corpus: Any corpus that `train` takes, usually the one that it was given.
            topn: How many of each topic's likeliest words count.
            reading: How the corpus's files are read.

        Example:
            >>> model.coherence("corpus.txt").mean()
        """
        coherence = self._topical.coherence(_checked_topn(topn))
        return coherence.scores(self._totals(coherence.count, corpus, reading))

    def perplexity(self, corpus: Source, *, reading: Reading = DEFAULT_READING) -> float:
        """How well the topics predict half of each text from the other half. Lower is better.

        Args:
            corpus: Text that was held out from training. Stop words and unknown ones do not count.
            reading: How the corpus's files are read.

        Example:
            >>> model.perplexity(["The bank lent money to the war government"])
        """
        completion = partial(self._topical.topics.completion, self.backend)
        log_probability, words = self._totals(completion, corpus, reading)
        return float(np.exp(-log_probability / words))

    def topic_posterior(
        self, word: Word, context: Context | None = None, span: Span | None = None
    ) -> Floats:
        """Pr(topic | word, context). The last entry is the stop words' background topic.

        Args:
            word: Any word that the model knows.
            context: The text around it, as a string or a list of tokens.
            span: Its (start, end) in the context. By default its first occurrence counts.

        Example:
            >>> model.topic_posterior("bank", "river bank").argmax()
        """
        return self.topic_posterior_batch([word], [context], [span])[0]

    def topic_posterior_batch(
        self,
        words: Iterable[Word],
        contexts: Contexts = None,
        spans: Spans = None,
        *,
        skip_unknown: bool = False,
    ) -> Floats:
        """`topic_posterior` for many words, one a row.

        Args:
            words, contexts, spans: Iterables of one length, as the arguments of `topic_posterior`.
            skip_unknown: Give zeros for an unknown word, in place of a KeyError.

        Example:
            >>> model.topic_posterior_batch(["bank", "apple"], ["river bank", "apple juice"])
        """
        topical = self._topical
        rows = self._in_batches(
            lambda b: topical.posteriors(self.backend, b.targets),
            words,
            contexts,
            spans,
            skip_unknown=skip_unknown,
        )
        return _stacked(rows, topical.topics.count + 1)

    def topic_similarity(self, first: tuple, second: tuple, method: str = "avg") -> float:
        """The paper's similarity of two words in their contexts.

        Args:
            first, second: Each is (word, context) or (word, context, span).
            method: "avg" for AvgSimC, or "max" for MaxSimC.

        Example:
            >>> model.topic_similarity(("bank", "river bank"), ("water", "a glass of water"))
        """
        first, second = (
            tuple([item] for item in _word_in_context(side)) for side in (first, second)
        )
        return float(self.topic_similarity_batch(first, second, method)[0])

    def topic_similarity_batch(
        self, first: tuple, second: tuple, method: str = "avg", *, skip_unknown: bool = False
    ) -> Floats:
        """`topic_similarity` for many pairs.

        Args:
            first, second: Each is (words, contexts) or (words, contexts, spans).
            method: "avg" or "max".
            skip_unknown: Give 0 for an unknown word, in place of a KeyError.

        Example:
            >>> model.topic_similarity_batch((["bank"], ["river bank"]), (["war"], ["cold war"]))
        """
        if method not in ("avg", "max"):
            raise InputError(f"method must be 'avg' or 'max', not {method!r}")
        topical = self._topical

        def units(batch: QueryBatch) -> Floats:
            posteriors = topical.posteriors(self.backend, batch.targets)
            if method == "max":
                posteriors = np.eye(posteriors.shape[1], dtype=np.float32)[
                    posteriors.argmax(axis=1)
                ]
            return topical.expected_units(batch.static, posteriors)

        width = 2 * self.parts.words.stride
        sides = [
            _stacked(self._in_batches(units, *_word_in_context(side), skip_unknown), width)
            for side in (first, second)
        ]
        if len(sides[0]) != len(sides[1]):
            raise InputError(f"the two sides must have one length, not {list(map(len, sides))}")
        return np.vecdot(*sides)

    def to_gensim(self) -> "KeyedVectors":
        """The static vectors and the counts, as gensim's `KeyedVectors`.

        Example:
            >>> model.to_gensim().most_similar("water")  # doctest: +SKIP
        """
        with needing_extra("gensim", "to_gensim"):
            from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.settings.dim)
        keyed.add_vectors(list(self), self.parts.words.rows()[:, : self.settings.dim])
        if self.parts.vocabulary.seen.any():  # imported vectors have no counts
            keyed.allocate_vecattrs(["count"], [np.int64])
            keyed.expandos["count"][:] = self.parts.vocabulary.counts
        return keyed

    @cached_property
    def _topical(self) -> TopicalWords:
        return TopicalWords(self.parts)

    @cached_property
    def _memberships(self) -> documents.Memberships:
        return documents.Memberships.of(self.parts)

    def _is_one_word(self, given: object) -> bool:
        return isinstance(given, str) or (self.settings.ids and is_id(given))

    def _spelt(self, texts: Any) -> Any:
        """Texts with any ids in decimal. What is no collection of texts is left for its reader."""
        is_collection = isinstance(texts, Iterable) and not isinstance(texts, str | bytes | Mapping)
        if not (self.settings.ids and is_collection):
            return texts
        return map(self._lookup.spelt, texts if isinstance(texts, np.ndarray) else rows_of(texts))

    def _texts(self, texts: Source) -> Iterator[Text]:
        if type(texts) is list and set(map(type, texts)) == {str}:  # only for speed
            return iter(texts)
        return read_texts(self._spelt(texts))

    def _static(self, words: Sequence[Word]) -> tuple[Ids, Floats]:
        ids = self._lookup.ids(words)
        return ids, self._lookup.vectors(words, ids, self.backend)

    def _ids_among(self, among: Iterable[Word] | None) -> Ids | None:
        if among is None:
            return None
        return self._lookup.chosen(arguments.several("among", among))

    def _similar(self, topn: int, among_ids: Ids | None, batch: QueryBatch) -> list[Neighbors]:
        constants, targets = self.parts.constants, batch.targets
        queries = self._in_context(batch).search_vectors(batch.static)
        limits = search_limits(targets.words, constants.searched_words)
        if plain := [place for place, has in enumerate(batch.has_context) if not has]:
            queries[plain], limits[plain] = batch.static[plain], len(self.parts.vocabulary)
        # The context's own words are left out of the results.
        return self._nearest(
            queries, topn, targets.context_ids(constants.bag_reach), among_ids, limits
        )

    def _vectors(self, batch: QueryBatch) -> Floats:
        return self._in_context(batch).vectors(batch.static)

    def _probabilities(self, batch: QueryBatch) -> list[Floats]:
        return self._in_context(batch).probabilities()

    def _nearest(
        self,
        queries: Floats,
        topn: int,
        excluded: Ids,
        among_ids: Ids | None,
        limits: Offsets | None = None,
    ) -> list[Neighbors]:
        asked = self.parts.words.units, self.backend, queries, topn, excluded
        found = search(*asked, limits) if among_ids is None else search_among(*asked, among_ids)
        return named(self.parts, found)

    def _in_context(self, batch: QueryBatch) -> InContext:
        return InContext(self.parts, self.backend, batch.targets)

    def _spelled(self, pairs: list[tuple[int, float]]) -> Neighbors:
        words = words_of(self.parts)
        return [(words[word], value) for word, value in pairs]

    def _in_batches(
        self,
        answer: Callable[[QueryBatch], Result],
        words: Iterable[Any],
        contexts: Contexts = None,
        spans: Spans = None,
        skip_unknown: bool = False,
    ) -> Iterator[Result]:
        work = partial(self._answer_batch, answer, skip_unknown)
        return batches.in_batches(
            work, arguments.queries(words, contexts, spans), arguments.query_size, self.threads
        )

    def _over_baskets(
        self,
        answer: Callable[[list[list[Term]]], list[Neighbors]],
        queries: Iterable[Any],
        skip_unknown: bool,
    ) -> list[Neighbors]:
        def work(batch: list[Any]) -> list[Neighbors]:
            return answer(baskets.listed_baskets(self._lookup, batch, skip_unknown))

        listed = arguments.several("words", queries)
        return _concatenated(batches.in_batches(work, listed, lambda query: 0, self.threads))

    def _once(
        self,
        answer: Callable[[QueryBatch], Result],
        word: Term,
        context: Context | None,
        span: Span | None,
    ) -> Result:
        return self._answer_batch(answer, False, [arguments.query(word, context, span)])

    def _answer_batch(
        self,
        answer: Callable[[QueryBatch], Result],
        skip_unknown: bool,
        queries: list[arguments.Query],
    ) -> Result:
        words, contexts, spans = map(list, zip(*queries, strict=True))
        skipped = self._lookup.replace_unknown(words) if skip_unknown else []
        targets = self._lookup.targets(words, contexts, spans)
        static = self._lookup.vectors(words, targets.words, self.backend)
        batch = QueryBatch(targets, static, [context is not None for context in contexts])
        return arguments.emptied(answer(batch), skipped)

    def _over_texts(
        self,
        work: Callable[[list[Text]], Result],
        texts: Iterable[Text],
        max_texts: int = batches.MAX_TEXTS,
    ) -> Iterator[Result]:
        # A stream is read after its query has returned, so each batch checks the file itself.
        checked = partial(_checking_file(lambda model, batch: work(batch)), self)
        return batches.in_batches(checked, texts, len, self.threads, max_texts)

    def _over_ids(
        self, work: Callable[[Ids, Offsets], Result], texts: Iterable[Text]
    ) -> Iterator[Result]:
        def encoded(batch: list[Text]) -> Result:
            ids, _, starts = self._lookup.encoder.encode(batch)
            return work(ids, starts)

        return self._over_texts(encoded, texts)

    def _totals(
        self, count: Callable[[Ids, Offsets], ArrayLike], corpus: Source, reading: Reading
    ) -> np.ndarray:
        """The sum of `count` over the corpus. Its last entry is how many words were counted."""
        texts = (document.text for document in read_documents(self._spelt(corpus), reading))
        totals = sum(map(np.asarray, self._over_ids(count, texts)), np.zeros(1))
        if not totals[-1]:
            raise InputError("the corpus has too few words that the topics know")
        return totals


def load(
    path: PathLike,
    *,
    threads: int | None = None,
    backend: str = "auto",
    verify: bool = False,
    encoding: str = "utf-8",
) -> Model:
    """Map a model's file, or read a file of word vectors.

    Each array of a model is checked when a query first needs it. Word vectors give a model that
    answers the queries about static vectors, and has no contexts, senses or topics.

    Args:
        path: A file that `Model.save` or `ntsg train` wrote, or vectors in word2vec's text or
            binary format or in GloVe's, which may be compressed.
        threads: How many the batch queries use. By default, one for each usable core.
        backend: The kernels: "auto", "c" or "numba".
        verify: Check all of the file now.
        encoding: The encoding of a file of vectors, if it is not UTF-8.

    Example:
        >>> model = ntsg.load("model.ntsg", threads=1)
    """
    parts = load_parts(path, verify) if is_ntsg_file(path) else imported_parts(path, encoding)
    return Model(parts, threads, backend)


def _unpickled(description: dict, arrays: dict, threads: int | None, version: int = 2) -> Model:
    """Stored pickles name this function. Those of format 2 do not state their version."""
    return Model(unpacked(description, arrays, version), threads)


def _word_in_context(side: tuple) -> tuple[Any, Any, Any]:
    if not isinstance(side, tuple | list) or len(side) not in (2, 3):
        raise InputError(f"give (word, context) or (word, context, span), not {side!r:.60}")
    return side[0], side[1], side[2] if len(side) == 3 else None


def _checked_topn(topn: int) -> int:
    if not isinstance(topn, int | np.integer) or topn < 0:
        raise InputError(f"topn must be a whole number of at least 0, not {topn!r}")
    return topn


def _concatenated(batches: Iterable[list[Result]]) -> list[Result]:
    return list(chain.from_iterable(batches))


def _stacked(rows: Iterable[Floats], width: int) -> Floats:
    return np.concatenate([np.empty((0, width), np.float32), *rows])

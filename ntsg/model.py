"""A trained model and its queries. The work is done in queries/."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ntsg.arrays import Floats, Ids, read_only, unit
from ntsg.backends import Backend
from ntsg.context.absent import check_has_contexts
from ntsg.errors import InputError, needing_extra
from ntsg.io.replacement import PathLike
from ntsg.io.schema import MODEL
from ntsg.lazy import cached_property
from ntsg.parts import Parts
from ntsg.queries import arguments, documents, predictions
from ntsg.queries.arguments import Context, Contexts, Spans, checked_topn
from ntsg.queries.baskets import Terms
from ntsg.queries.contextual import InContext
from ntsg.queries.guard import checking_file, checking_file_in_every_query
from ntsg.queries.imported import imported_parts
from ntsg.queries.lookup import Word
from ntsg.queries.neighbors import Neighbors
from ntsg.queries.runner import Runner, concatenated, stacked
from ntsg.queries.senses import Sense, describe_senses, list_senses
from ntsg.queries.similar import SimilarWords
from ntsg.queries.tokens import TEXTS_AT_ONCE, Token, as_columns, label_texts, tag_texts
from ntsg.queries.topical import TopicalWords, topic_similarities
from ntsg.queries.wordlist import WordList, words_of
from ntsg.runtime.batches import blas_within
from ntsg.saving import is_ntsg_file, load_parts, packed, save_parts, unpacked
from ntsg.settings import DEFAULT_READING, Reading, Settings
from ntsg.sources.paths import Source
from ntsg.text import Span, Tokenizer

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from ntsg.corpus.indexing import CorpusOrIndex
    from ntsg.definitions.examples import Definitions


@checking_file_in_every_query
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
        self._runner = Runner(parts, None, backend)
        self._lookup = self._runner.lookup
        self.threads = threads
        self._words: WordList | None = None

    def __repr__(self) -> str:
        settings, words = self.settings, len(self)
        topics = f", {settings.topics} topics" if settings.topics else ""
        return f"<ntsg.Model {settings.model!r}: {words:,} words, dim {settings.dim}{topics}>"

    def __reduce__(self) -> tuple:
        # As arrays, so that a pickle holds no caches and does not depend on a file.
        return _unpickled, (*packed(self.parts), self.threads, MODEL.version)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write one file. An earlier model there is replaced only once the new one is complete.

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

    @property
    def threads(self) -> int | None:
        """How many threads the batch queries use. None is one for each usable core."""
        return self._runner.threads

    @threads.setter
    def threads(self, threads: int | None) -> None:
        self._runner.threads = Settings(threads=threads).threads  # which checks the value

    @property
    def backend(self) -> Backend:
        return self._runner.backend

    # Words

    @property
    def words(self) -> list[Any]:
        """The vocabulary, most frequent first. Changing the list does not change the model."""
        if self._words is None or self._words.is_edited:
            self._words = WordList(self)
        return self._words

    @cached_property
    @checking_file
    def vectors(self) -> Floats:
        """The static vectors in the order of `words`: one read-only copy, made at first use."""
        return read_only(np.ascontiguousarray(self.parts.words.rows()[:, : self.settings.dim]))

    def __len__(self) -> int:
        return len(self.parts.vocabulary)

    def __iter__(self) -> Iterator[Any]:
        return iter(words_of(self.parts))

    def __contains__(self, word: object) -> bool:
        return self._lookup.is_one_word(word) and self._lookup.find(cast(Word, word)) >= 0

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
        is_one = self._lookup.is_one_word(word)
        words: Any = [word] if is_one else list(arguments.several("words", cast(Iterable, word)))
        vectors = self._runner.static(words)[1][:, : self.settings.dim]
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
        return float(np.dot(*unit(self._runner.static([first, second])[1][:, : self.settings.dim])))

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
        similar = SimilarWords(self._runner, topn, among)
        return similar.of_one_query(word, context, span, topic, positive, negative)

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
        similar = SimilarWords(self._runner, topn, among)
        return similar.of_many_queries(words, contexts, spans, skip_unknown)

    # Likely companions

    @cached_property
    @checking_file
    def output_vectors(self) -> Floats:
        """The output vectors in the order of `words`, read-only. They need `keep_outputs=True`."""
        return read_only(predictions.output_rows(self.parts)[:, : self.settings.dim].copy())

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
        topn, among_ids = checked_topn(topn), self._lookup.ids_among(among)
        companions = partial(predictions.companions, self._lookup, topn, among_ids)
        return self._runner.over_baskets(companions, baskets, skip_unknown)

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
            with blas_within(self.threads):
                return self._runner.once(InContext.vectors, word, context, span)[0]
        if context is not None or span is not None:
            raise InputError("give a context or a topic, not both")
        return self._topical.concatenated(self._runner.static([word])[1][0], topic)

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
        rows = self._runner.over_words(InContext.vectors, words, contexts, spans, skip_unknown)
        return stacked(rows, self.settings.dim + self.parts.space.size)

    def senses(self, word: Word, topn: int = 10) -> list[Sense]:
        """A word's senses, commonest first; or, if you defined them, in your order.

        Args:
            word: Any word that the model knows.
            topn: How many neighbours each sense lists.

        Example:
            >>> [(sense.share, sense.neighbors) for sense in model.senses("bank", topn=3)]
        """
        check_has_contexts(self.parts.space)
        ids, static = self._runner.static([word])
        return describe_senses(self.parts, self.backend, ids, static, checked_topn(topn))[0]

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

        def describe(batch: InContext) -> list[list[Sense]]:
            ids = batch.targets.words
            return describe_senses(self.parts, self.backend, ids, batch.static, topn)

        topn = checked_topn(topn)
        check_has_contexts(self.parts.space)
        return concatenated(self._runner.over_words(describe, words, None, None, skip_unknown))

    def sense_vectors(self, word: Word) -> Floats:
        """A unit vector for each of a word's senses, comparable with the static vectors.

        Args:
            word: Any word that the model knows.

        Example:
            >>> model.sense_vectors("bank") @ model["water"]
        """
        check_has_contexts(self.parts.space)
        listing = list_senses(self.parts, self.backend, *self._runner.static([word]))
        return listing.vectors[:, : self.settings.dim]

    def disambiguate(self, word: Word, context: Context, span: Span | None = None) -> Floats:
        """The probability of each of `senses(word)`. The remainder is that of "none of these".

        Args:
            word: Any word that the model knows.
            context: The text around it, as a string or a list of tokens.
            span: Its (start, end) in the context. By default its first occurrence counts.

        Example:
            >>> model.disambiguate("bank", "They walked along the bank.")
        """
        return self._runner.once(InContext.probabilities, word, context, span)[0]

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
        return concatenated(
            self._runner.over_words(InContext.probabilities, words, contexts, spans, skip_unknown)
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
            from ntsg.definitions.fitting import fit_definitions

            inventory = fit_definitions(
                self.parts, self.backend, senses, corpus, reading, self.threads
            ).inventory
        if granularity is not None:
            inventory = inventory.cut(granularity)
        return Model(
            replace(self.parts, inventory=inventory), self.threads, self._runner.backend_name
        )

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
        return chain.from_iterable(self._runner.over_texts(tag, texts, TEXTS_AT_ONCE))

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
        return as_columns(list(self._runner.over_texts(label, texts, TEXTS_AT_ONCE)))

    def document_vectors(self, texts: Source, method: str = "mean") -> Any:
        """One row a text. A text with no known word gets zeros.

        Args:
            texts: Strings or token lists, a data frame, or the `Path` of a corpus.
            method: "mean" averages each word's vector joined to its topic's, and gives an array.
                "blocks" has a block of columns for each topic, and gives a SciPy sparse matrix.

        Example:
            >>> model.document_vectors(["river bank", "apple juice"])
        """
        documents.check_method(method)
        parts, runner = self.parts, self._runner
        if method == "mean":
            rows = runner.over_ids(partial(documents.mean_vectors, parts, self.backend), texts)
            return stacked(rows, self.settings.dim * (1 + self.has_topics))
        blocks = list(runner.over_ids(partial(documents.list_blocks, self._memberships), texts))
        return documents.block_vectors(parts, self.backend, blocks, self.threads)

    # Topics

    def topic_words(self, topic: int, topn: int = 10) -> Neighbors:
        """A topic's likeliest words, with Pr(word | topic).

        Args:
            topic: Its number, from 0.
            topn: How many words to give.

        Example:
            >>> model.topic_words(3, topn=5)
        """
        return self._topical.top_words(topic, checked_topn(topn))

    def document_topics(self, texts: Source) -> Floats:
        """A row of topic shares for each text. One with only stop or unknown words gets zeros.

        Args:
            texts: Strings or token lists, a data frame, or the `Path` of a corpus.

        Example:
            >>> model.document_topics(["river bank", "apple juice"]).argmax(axis=1)
        """
        topics = self._topical.topics
        shares = self._runner.over_ids(partial(topics.document_shares, self.backend), texts)
        return stacked(shares, topics.count)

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
        coherence = self._topical.coherence(checked_topn(topn))
        return coherence.scores(self._runner.totals(coherence.count, corpus, reading))

    def perplexity(self, corpus: Source, *, reading: Reading = DEFAULT_READING) -> float:
        """How well the topics predict half of each text from the other half. Lower is better.

        Args:
            corpus: Text that was held out from training. Stop words and unknown ones do not count.
            reading: How the corpus's files are read.

        Example:
            >>> model.perplexity(["The bank lent money to the war government"])
        """
        completion = partial(self._topical.topics.completion, self.backend)
        log_probability, words = self._runner.totals(completion, corpus, reading)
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
        rows = self._runner.over_words(topical.posteriors, words, contexts, spans, skip_unknown)
        return stacked(rows, topical.topics.count + 1)

    def topic_similarity(self, first: tuple, second: tuple, method: str = "avg") -> float:
        """The paper's similarity of two words in their contexts.

        Args:
            first, second: Each is (word, context) or (word, context, span).
            method: "avg" for AvgSimC, or "max" for MaxSimC.

        Example:
            >>> model.topic_similarity(("bank", "river bank"), ("water", "a glass of water"))
        """
        first, second = (
            tuple([item] for item in arguments.word_in_context(side)) for side in (first, second)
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
        return topic_similarities(self._runner, first, second, method, skip_unknown)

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
    """Pickles refer to this function by name, and those of format 2 do not pass a version."""
    return Model(unpacked(description, arrays, version), threads)

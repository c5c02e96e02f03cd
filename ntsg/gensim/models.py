"""The subclasses. They replace gensim's counting and its epoch, and inherit the rest."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
from gensim.models.fasttext import FastText as GensimFastText
from gensim.models.word2vec import LineSentence
from gensim.models.word2vec import Word2Vec as GensimWord2Vec

from ntsg.embedding.sampling import noise_probabilities
from ntsg.errors import InputError
from ntsg.gensim.epoch import DivergedError, Epoch
from ntsg.gensim.huffman import codes_and_points
from ntsg.gensim.ngrams import fast_adjust_vectors
from ntsg.gensim.parameters import unsupported_setting
from ntsg.gensim.reading import Corpus, is_in_memory

logger = logging.getLogger("ntsg.gensim")


@dataclass
class _Run:
    """What one call of `train` remembers between its epochs. It is no attribute of the model,
    because a callback may save the model."""

    corpus: Corpus | None = None
    is_handed_over: bool = False  # to gensim's own trainer

    def hand_over(self, reason: str, level: int = logging.WARNING) -> None:
        logger.log(level, "training with gensim's own trainer, because %s", reason)
        self.is_handed_over = True


class Word2Vec(GensimWord2Vec):
    """`gensim.models.Word2Vec`, with the same arguments, attributes and files, trained by ntsg.

    Whatever ntsg's kernels cannot do is left to gensim's own trainer, and the log says so.
    """

    @wraps(GensimWord2Vec.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # While this attribute exists, counting leaves the corpus in it for the training that
        # follows at once. Between separate calls, the caller might change the sentences.
        self._counted: Corpus | None = None
        super().__init__(*args, **kwargs)
        self.__dict__.pop("_counted", None)

    def _scan_vocab(self, sentences: Any, progress_per: int, trim_rule: Any) -> tuple[int, int]:
        if self.max_vocab_size:
            logger.warning("counting with gensim's own code, because max_vocab_size is set")
            return super()._scan_vocab(sentences, progress_per, trim_rule)
        corpus = Corpus(sentences, keep="_counted" in vars(self))
        counts: dict[Hashable, int] = defaultdict(int)
        words, examples, next_report = 0, 0, 0
        for batch in corpus.batches():
            if not examples and batch.has_strings:
                super()._scan_vocab([""], progress_per, trim_rule)  # for gensim's warning on that
            if examples >= next_report:
                logger.info("PROGRESS: at sentence #%i, processed %i words", examples, words)
                next_report = examples + progress_per
            for word, count in zip(batch.words, np.bincount(batch.tokens).tolist(), strict=True):
                counts[word] += count
            words, examples = words + len(batch.tokens), examples + len(batch.starts) - 1
        self.raw_vocab = counts
        if "_counted" in vars(self):
            self._counted = corpus
        return words, examples

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Build the table from which negatives are drawn."""
        shares = np.zeros(0)
        if len(self.wv):
            shares = noise_probabilities(self._counts(), self.ns_exponent)
        self.cum_table = np.rint(np.cumsum(shares) * domain).astype(np.uint32)

    def create_binary_tree(self) -> None:
        """Give each word its path in the Huffman tree."""
        if len(self.wv):
            self.wv.expandos["code"], self.wv.expandos["point"] = codes_and_points(self._counts())

    def _counts(self) -> np.ndarray:
        """By position. gensim asks `get_vecattr`, which takes a position for an integer token."""
        return self.wv.expandos["count"][: len(self.wv)]

    @wraps(GensimWord2Vec.train)
    def train(self, *args: Any, **kwargs: Any) -> tuple[int, int]:
        # gensim passes the keywords that it does not know on to each epoch.
        return super().train(*args, run=_Run(self.__dict__.pop("_counted", None)), **kwargs)

    def _train_epoch(self, sentences: Any, run: _Run | None = None, **kwargs: Any) -> Any:
        tallies = self._epoch_in_kernels(sentences, False, run or _Run(), **kwargs)
        return tallies or super()._train_epoch(sentences, **kwargs)

    def _train_epoch_corpusfile(self, path: Any, run: _Run | None = None, **kwargs: Any) -> Any:
        tallies = None
        if kwargs.get("total_words"):  # without which gensim raises its error
            tallies = self._epoch_in_kernels(LineSentence(path), True, run or _Run(), **kwargs)
        return tallies or super()._train_epoch_corpusfile(path, **kwargs)

    def _epoch_in_kernels(
        self,
        sentences: Any,
        is_file: bool,
        run: _Run,
        cur_epoch: int = 0,
        total_examples: int | None = None,
        total_words: int | None = None,
        queue_factor: int = 2,  # the length of gensim's queue of jobs, which has no use here
        report_delay: float = 1.0,
        callbacks: Any = (),
    ) -> tuple[int, int, int] | None:
        """The epoch's tallies, or None if gensim must train it."""
        if not run.is_handed_over and (setting := unsupported_setting(self)):
            run.hand_over(f"ntsg's kernels do not take {setting}")
        if not run.is_handed_over and self._is_small_update(sentences, total_words):
            run.hand_over("it is faster on fewer tokens than the model has words", logging.INFO)
        if run.is_handed_over:
            return None
        # A callback may change the sentences or the vocabulary, so then nothing is kept.
        if callbacks or not run.corpus or not (is_file or run.corpus.sentences is sentences):
            run.corpus = Corpus(sentences, keep=not callbacks and cur_epoch + 1 < self.epochs)
        epoch = Epoch(self, cur_epoch, total_examples, total_words, is_file)
        try:
            return epoch.run(run.corpus.encoded(self.wv.key_to_index), report_delay)
        except DivergedError:
            reason = f"ntsg's kernels diverged at alpha={self.alpha:g}"
            if isinstance(sentences, Iterator):  # which cannot be read a second time
                raise InputError(f"{reason}; try a lower alpha") from None
            run.hand_over(reason)
            return None

    def _is_small_update(self, sentences: Any, total_words: int | None) -> bool:
        """An epoch copies the weights, which a few sentences do not repay."""
        if not is_in_memory(sentences):
            return total_words is not None and total_words < len(self.wv)
        # The length of the list settles it for a large corpus, without a visit to each sentence.
        # gensim's trainer fails on sentences that are arrays.
        return (
            len(sentences) < len(self.wv)
            and all(isinstance(sentence, list | tuple) for sentence in sentences)
            and sum(map(len, sentences)) < len(self.wv)
        )

    def save(self, *args: Any, **kwargs: Any) -> None:
        """Save the model as one of gensim's own class, so that the file opens without ntsg."""
        own_class = type(self)
        self.__class__ = _ORIGINALS.get(own_class, own_class)
        try:
            GensimWord2Vec.save(self, *args, **kwargs)
        finally:
            self.__class__ = own_class

    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Any:
        """Load a model that gensim or ntsg saved. Its further training is done by ntsg."""
        model = super().load(*args, **kwargs)
        replacements = {theirs: ours for ours, theirs in _ORIGINALS.items()}
        model.__class__ = replacements.get(type(model), type(model))
        return model


class FastText(Word2Vec, GensimFastText):
    """`gensim.models.FastText`, with the same arguments, attributes and files, trained by ntsg.

    Whatever ntsg's kernels cannot do is left to gensim's own trainer, and the log says so.
    """

    @wraps(GensimFastText.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:  # only so that help() has the signature
        super().__init__(*args, **kwargs)

    def prepare_weights(self, update: bool = False) -> None:
        """Give the new words their first vectors."""
        with fast_adjust_vectors(self.wv):
            super().prepare_weights(update)

    def _clear_post_train(self) -> None:
        with fast_adjust_vectors(self.wv):
            super()._clear_post_train()


_ORIGINALS: dict[type, type] = {Word2Vec: GensimWord2Vec, FastText: GensimFastText}

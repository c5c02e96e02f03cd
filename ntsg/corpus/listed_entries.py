"""Which entries of a user's lists of stop words and phrases a vocabulary has made use of.

Only those are stored. The others had no effect, and may be private, as a person's name is.
"""

from dataclasses import replace

from ntsg.corpus.stopwords import listed_words
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.settings import Settings
from ntsg.text import Tokenizer


def without_unused_entries(
    settings: Settings, tokenizer: Tokenizer, *vocabularies: Vocabulary
) -> Settings:
    def is_word(word: str) -> bool:
        return any(vocabulary.table.find(word) >= 0 for vocabulary in vocabularies)

    def is_phrase(phrase: str) -> bool:
        words = tokenizer.words(tokenizer.spaced(phrase))
        return any(vocabulary.find_phrase(words) >= 0 for vocabulary in vocabularies)

    def used_part(entry: str) -> list[str]:
        """A stop list's entry applies to each of its words, so some may be used and some not."""
        words = listed_words(entry, tokenizer)
        is_used_whole = is_word(entry) or (words and all(map(is_word, words)))
        return [entry] if is_used_whole else list(filter(is_word, words))

    stopwords, phrases = settings.stopwords, settings.phrases
    if isinstance(stopwords, tuple):
        stopwords = [part for entry in stopwords for part in used_part(entry)]
    if isinstance(phrases, tuple):
        phrases = list(filter(is_phrase, phrases))
    return replace(settings, stopwords=stopwords, phrases=phrases)

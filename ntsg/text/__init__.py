"""From text to words: the word rule, segmentation, spellings, lemmas and phrases.

Three terms recur in this package.

- A *run* is the stretch of a text that one word occupies, as it is written: "Bank" or "ﬁsh".
  Normalising a run gives its word: "bank" or "fish".
- A token's *marks* are one byte that holds two classes of punctuation, the nearest before the
  token and the nearest after it, and whether it had a capital. See `punctuation.py`.
- An *interner* is a hash table, written in C, that numbers and counts distinct strings, its *keys*.

Text reaches the interner as UTF-8 with one document a line, so a line break within a document is
written as a carriage return.
"""

from ntsg.text.tokenizer import Span, Text, Tokenizer

__all__ = ["Span", "Text", "Tokenizer"]

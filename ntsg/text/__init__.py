"""From text to words: the word rule, spellings and phrases."""

from ntsg.text.tokenizer import Span, Text, Tokenizer

__all__ = ["Span", "Text", "Tokenizer"]

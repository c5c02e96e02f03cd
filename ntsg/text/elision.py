"""The short words that French, Italian and Catalan write onto the next one, as in "l'eau".

They are dropped, so that "l'eau" and "d'eau" are uses of "eau". Each function takes a run as it is
written and its normalised word, and returns the word without any such prefix.
"""

import re

from ntsg.text.characters import APOSTROPHES

_FRENCH = "[cdjlmnst]|(?:jus|lors|puis|quoi)?qu"
_ITALIAN = (
    "v|gl|(?:a|co|da|de|ne|su|que|be)ll|quest|(?:alc|ciasc|ness|qualc)?un|tutt|mezz|nient|buon"
    "|second|terz|quart|ultim|vent|trent|(?:quar|cinqu|sess|sett|ott|nov)ant|cent"
    "|anch|neanch|com|cos|dov|quand|quant|senz"
)
_PREFIX = re.compile(rf"(?i)\A(?:{_FRENCH}|{_ITALIAN})'(?=[aeiouyhà-æè-ïò-öù-üœ])")
_PREFIX_IN_EARLIER_RULES = re.compile(
    r"(?i)\A(?:[cdjlmnst]|un|(?:jus|lors|puis)?qu|(?:a|da|de|ne|su)ll)'(?=[aeiouyhà-æè-öœ])"
)
# U+2060 pads an apostrophe that was written as an HTML entity.
_INITIAL_OF_NAME = rf"([DMT])\u2060*['{APOSTROPHES}](.)"


def without_elision(run: str, word: str) -> str:
    prefix = _PREFIX.match(word)
    return word[prefix.end() :] if prefix and not _is_name(run) else word


def without_elision_in_earlier_rules(run: str, word: str) -> str:
    return _PREFIX_IN_EARLIER_RULES.sub("", word)


def _is_name(run: str) -> bool:
    """As T'ang, M'Intosh and D'Arcy are. French sentences seldom begin with the pronouns m' and t',
    but often with d', as in "D'abord", so only a second capital shows a name there."""
    if not (found := re.match(_INITIAL_OF_NAME, run)):
        return False
    return found[1] != "D" or (found[2].isupper() and not run.isupper())

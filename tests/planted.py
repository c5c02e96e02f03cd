"""A made-up corpus whose topics and senses are known."""

import numpy as np

THEMES = ("river", "money", "music", "sport")
WORDS_PER_THEME = 40
FUNCTION_WORDS = ("the", "of", "and", "to", "in", "a")
# "bank" has two senses, with these shares.
BANK = {"money": 0.7, "river": 0.3}


def theme_words(theme):
    return [f"{theme}{i}" for i in range(WORDS_PER_THEME)]


def theme_of(word):
    return word.rstrip("0123456789")


def documents(count=1200, length=60, seed=0):
    """Texts on one theme each, in turn, a third of whose words are function words."""
    random = np.random.default_rng(seed)
    texts = []
    for number in range(count):
        theme = THEMES[number % len(THEMES)]
        words = np.where(
            random.random(length) < 1 / 3,
            random.choice(FUNCTION_WORDS, length),
            random.choice(theme_words(theme), length),
        ).astype(object)
        words[random.random(length) < 0.04 * BANK.get(theme, 0)] = "bank"
        texts.append(" ".join(words))
    return texts

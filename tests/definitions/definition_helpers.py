import numpy as np
import planted


def use(theme, seed=0, word="bank"):
    """A text of one theme's words, in which `word` is token 6."""
    words = np.random.default_rng(seed).choice(planted.theme_words(theme), 12).tolist()
    return " ".join([*words[:6], word, *words[6:]])

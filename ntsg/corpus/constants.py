"""The numbers that decide which phrases, stop words, capitals and lemmas a corpus has.

There is no record that any of them was tuned on an evaluation set.
"""

# Phrases are sought in an even sample of up to this many tokens, which bounds the memory.
PHRASE_SAMPLE_TOKENS = 1 << 25
# A phrase needs this many uses in the sample, and this share of the sample's tokens.
MIN_PHRASE_COUNT = 5
MIN_PHRASE_RATE = 1e-6
# The least normalised pointwise mutual information (Bouma, 2009) across every gap of a phrase.
MIN_NPMI = 0.5
# The same with a stop word at one end. It keeps out "such as", and still finds "united nations" in
# a corpus where both words are on every page.
MIN_NPMI_WITH_STOP_WORD = 0.67
# An n-gram is only a fragment, as "war ii" is, if more than this share of its uses lie within one
# longer expression.
FRAGMENT_SHARE = 0.8

# The candidates for stop words are the commonest words: at most this many, at most one in so many
# of the vocabulary, and each at least so many times as common as the median word.
MAX_STOP_WORDS = 300
VOCABULARY_PER_STOP_WORD = 10
MIN_STOP_WORD_RATIO_TO_MEDIAN = 5
# A language has many function words. If fewer than this occur everywhere, they are taken for the
# corpus's subject.
MIN_STOP_WORDS = 4
# A word's dispersion is measured over up to so many pieces of the corpus, of so many tokens each.
DISPERSION_PIECES = 4000
DISPERSION_PIECE_TOKENS = 500
# The dispersion that a stop word needs falls from the first value to the second as its share of
# the tokens rises from the first to the second. "He" and "are" gather in some texts as much as
# "war" does, but no topical word is as frequent as they are.
STOP_WORD_DISPERSIONS = (0.85, 0.45)
STOP_WORD_SHARES = (0.0005, 0.003)
# If even this quantile of the candidates is well dispersed, as in shuffled sentences, dispersion
# tells little. A stop word then also needs the following share of the tokens.
UNIFORM_CORPUS_QUANTILE = 0.1
MIN_STOP_WORD_SHARE_IF_UNIFORM = 0.002

# A word's capital is judged by the case of this many words on each side: about a headline's length.
CASE_REACH = 8

# A word that is both a form and a lemma stays a lemma if its own forms have at least this share of
# its count.
MIN_SHARE_OF_OWN_FORMS = 0.05

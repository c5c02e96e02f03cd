"""The numbers that affect the topics and their measures.

The priors and the number of sweeps are settings. The length of a segment and the rounds of EM are
stored with each model, and so are in settings/constants.py.
"""

# In this share of the Gibbs sweeps, the first ones, beta is at least MIN_EARLY_BETA. A rare word
# then follows its document, and not the random topic that it began with. That nearly halves the
# sweeps needed to reach the same likelihood. No comparison with other values is on record.
EARLY_SWEEP_SHARE = 0.5
MIN_EARLY_BETA = 0.1

# The sampler counts at most about this many of a word's tokens, so that a count fits in 16 bits
# with room for the error of the sample. Not tuned.
MAX_COUNTED_TOKENS = 60_000

# Several ranks merge their counts so many times in a sweep, each time for up to this share of the
# words. A word's merges follow its frequency to this power, but it waits at most so many rounds.
# Tuned on the likelihood and coherence of 8 ranks on 16M tokens. They equal those of merging every
# word once a sweep, which sends half as much again.
ROUNDS_PER_SWEEP = 2
MERGED_SHARE = 0.22
PRIORITY_POWER = 0.8
MAX_ROUNDS_BETWEEN_MERGES = 32

# When a word is added to fitted topics, this is added to its count in each, so that no topic is
# impossible for it. Not tuned.
NEW_WORD_SMOOTHING = 0.01

# Coherence counts words together in sliding windows of this many tokens, and adds this much to the
# probability of a pair. Both are from Röder, Both and Hinneburg (WSDM 2015), so that our figures
# can be compared with published ones.
COHERENCE_WINDOW = 10
COHERENCE_SMOOTHING = 1e-12

"""The constants that affect a comparison. Those that name no tuning set were not tuned."""

# Evidence
MIN_DOCUMENTS = 5  # on each side of a comparison
COPIED_WORDS = 6  # a use is a copy if so many words before it, or after it, are another use's
MAX_PASSAGES = 600  # about so many of a word's passages are sampled, evenly from the groups
CENTRE_TOKENS = 20_000  # whose contexts give the corpus's mean context
TOPIC_DOCUMENTS = 30_000  # that are sampled for the topics, evenly from the groups

# The score. These were chosen on Latin and DWUG EN, and the softening also by reading the ranking
# of the UN speeches.
# The uses within a passage share one vote. It is about as long as a context, and so short that it
# hardly matters where a text is cut into documents.
PASSAGE_TOKENS = 50
# All the uses between the same two words count for at most this share of a word's uses, or for one
# use if that is more. Without a limit, DWUG EN loses 11 points.
MAX_WORDING_SHARE = 0.005
# Added to the score's denominator. The mean context of a word such as "the" is nearly that of the
# corpus, and without this any drift of the corpus would be a great change of that word.
SOFTENING = 0.15

# Tests and intervals
MAX_CLUSTERS = 128  # more documents are pooled into so many for the test, which bounds its cost
MIN_DEGREES_OF_FREEDOM = MIN_DOCUMENTS - 1
# A turning point has one more parameter than a straight line, so by Akaike's criterion its
# chi-square must be this much better.
TURNING_POINT_PENALTY = 2

# Kinds of change
NAME_SHARE = 0.75  # of a word's uses within sentences that have a capital, if it is a name
CAPITALISED_NOUNS = 0.22  # the share of all such tokens from which capitals mark more than names
PHRASE_REACH = 2  # words on each side, among which the partner in a set phrase is sought
# Some uses explain a change if their share differs by this much between the sides, and if without
# them less than that part of the score remains.
MIN_SHARE_SHIFT, MAX_REMAINING_SCORE = 0.2, 0.5
ARRIVAL_RATIO = 10  # a word arrives or fades if its rate changes by this factor

# Explaining a word
LISTED_WORDS = 8  # neighbours and collocates
MIN_NEIGHBOR_USES = 3  # in a period, for a word to be one of that period's neighbours
OWN_VECTOR = 0.6  # beside what the contexts predict, in a search for neighbours
PERIODS_PER_SIDE, MAX_PERIODS = 2, 8
# A sense is gained or lost if its share is under RARE_SENSE on one side, and so many times as large
# on the other.
RARE_SENSE, GAIN_RATIO = 0.1, 3
# If the mean contexts of a sense's uses on the two sides have at least this squared distance, those
# that lie beyond this quantile of the better fitting side's are unmatched. Both were chosen
# by reading nine words of the UN speeches, in which a mere drift of subject gives 0.03 to 0.07.
MISFIT_DISTANCE, MISFIT_QUANTILE = 0.1, 0.9
DRIFT_PASSAGES = 20_000  # that are sampled to place the groups between the two sides

"""Every use of a word in a corpus, with its sense.

`search` finds the uses, `listing` filters, orders and counts them, and `rows` has what a single use
shows.
"""

from ntsg.analysis.concordance.listing import Concordance
from ntsg.analysis.concordance.rows import Use
from ntsg.analysis.concordance.search import concordance, index

__all__ = ["Concordance", "Use", "concordance", "index"]

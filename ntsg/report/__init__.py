"""Senses for a reader: passages and shares from a corpus, maps, and a page that holds them all.

Nothing is imported here, so that `passages` loads without matplotlib and scikit-learn.
"""

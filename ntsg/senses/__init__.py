"""Senses: found in the corpus, told apart in new text, and turned into vectors."""

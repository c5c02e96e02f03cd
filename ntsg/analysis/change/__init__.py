"""Comparing groups of documents. docs/change.md explains the method.

`design` chooses the documents, and `usage` turns a word's uses into vectors. `splits` divides the
groups into two sides, and `distance` says how far apart those are. `words` does this for each word,
together with `frequency` and `kinds`. `comparison` ranks the results, and `accounts` explains one.
"""

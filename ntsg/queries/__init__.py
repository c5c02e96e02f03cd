"""The work behind `Model`'s queries.

runner.py cuts a query's words or texts into batches, and lookup.py turns each batch into token ids.
Most of the other modules answer one kind of query for such a batch.
"""

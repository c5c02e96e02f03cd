"""The work behind `Model`'s queries, on batches of token ids."""

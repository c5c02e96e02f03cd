"""Training further: the new text is learnt within an earlier model's spaces, and then joins it."""

"""Training further: new text is learnt on its own, and then merged with an earlier model."""

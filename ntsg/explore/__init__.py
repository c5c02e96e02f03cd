"""`ntsg explore`: pages on this computer for reading a corpus and correcting a model's senses.

The figures come from `analysis`, and the look from `report`. Nothing is imported here, so that no
other command loads the web framework.
"""

"""A run of training: its pipeline, its preparation, and going on from an earlier model."""

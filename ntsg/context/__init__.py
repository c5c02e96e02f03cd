"""From a place in a text to a vector. Training and queries both come here for it."""

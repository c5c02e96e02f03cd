"""From a word's position in a text to a vector of its context, for training and queries alike."""

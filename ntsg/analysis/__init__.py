"""What a corpus does with words and their senses, in numbers and passages. Nothing here draws."""

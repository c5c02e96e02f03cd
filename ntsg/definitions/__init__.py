"""Senses that a user defines with examples."""

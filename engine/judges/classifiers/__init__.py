"""Pronoun classifiers. They import neither Beam nor spaCy."""

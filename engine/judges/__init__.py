"""Judges say which person each slot should have. `protocol` states what one must do."""

"""Drafts a cast from a text's names and speaker labels. No repair depends on this folder."""

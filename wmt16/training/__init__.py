"""Builds WMT16 task files from parallel documents, and trains packs on them."""

"""Predicts the pronouns of WMT16 task files, after Novák (2016). See docs/research/wmt16.md."""

"""The input formats that are text: CSV, TSV, JSON Lines and line-aligned files."""

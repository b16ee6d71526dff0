"""The input formats other than flat Parquet, and the export back to them."""

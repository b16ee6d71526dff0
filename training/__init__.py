"""Builds model packs."""

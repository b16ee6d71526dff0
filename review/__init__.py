"""The page on which a person reviews edits, and what their decisions do to the lines."""

from .documents import documents_page, reviewed_documents

__all__ = ["documents_page", "reviewed_documents"]

"""Two subtitle files as a document, and its edits spliced back. See docs/reference/subtitles.md."""

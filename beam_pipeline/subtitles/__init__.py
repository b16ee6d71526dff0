"""The `subtitles` command: which files to repair, and what to tell the user."""

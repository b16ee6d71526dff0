"""Records, settings and stored formats. Imports nothing else of ours."""

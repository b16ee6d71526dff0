"""The page on which a person checks pronouns, and what their decisions do to the lines."""

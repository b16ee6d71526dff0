"""The records of the WMT16 cross-lingual pronoun prediction task."""

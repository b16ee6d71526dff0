"""Tables and text in and out, on disk or in object storage, and the run folder."""

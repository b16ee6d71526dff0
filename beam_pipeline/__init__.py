"""Sources, sinks, the run folder, runners and the command line."""

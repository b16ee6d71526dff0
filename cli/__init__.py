"""The command line: arguments, and all printing."""

"""One module for each subcommand. They import heavy libraries only inside their handlers."""

"""What the pipeline's workers do with each task of a plan."""

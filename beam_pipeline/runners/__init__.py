"""Where a pipeline runs: local processes, a local Flink cluster or a remote runner."""

"""A Flink cluster on this machine, which lasts for one job."""

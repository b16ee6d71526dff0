"""A Flink cluster on this machine, which lasts for one job."""

# For Beam's --runner.
LOCAL_FLINK = f"{__name__}.runner.LocalFlinkRunner"

"""TVM MetaSchedule databases: a file of tuning records, and a file of their workloads."""

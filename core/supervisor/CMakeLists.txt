sinkd_library(supervisor sinkd_store)

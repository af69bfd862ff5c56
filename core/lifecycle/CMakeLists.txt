sinkd_library(lifecycle sinkd_model)

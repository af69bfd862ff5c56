sinkd_library(formats sinkd_model)

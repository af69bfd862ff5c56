sinkd_library(http sinkd_model Boost::json Boost::url)

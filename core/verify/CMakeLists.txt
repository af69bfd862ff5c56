sinkd_library(verify sinkd_lifecycle Threads::Threads)

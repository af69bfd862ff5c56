sinkd_library(model Threads::Threads fmt::fmt)

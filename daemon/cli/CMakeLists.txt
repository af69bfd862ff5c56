sinkd_library(cli sinkd_service sinkd_verify CLI11::CLI11)

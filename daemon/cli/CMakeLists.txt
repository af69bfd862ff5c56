sinkd_library(cli sinkd_service CLI11::CLI11)

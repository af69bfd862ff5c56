find_package(Boost 1.81 REQUIRED COMPONENTS json)

sinkd_library(directory sinkd_model sinkd_config sinkd_formats Boost::json PkgConfig::XXHASH)

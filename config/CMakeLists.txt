find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(yaml-cpp REQUIRED)
sinkd_library(config sinkd_model yaml-cpp Boost::json)

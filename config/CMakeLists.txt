find_package(yaml-cpp REQUIRED)
sinkd_library(config sinkd_model yaml-cpp)

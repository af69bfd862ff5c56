find_package(SQLite3 3.38 REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS json)
sinkd_library(store sinkd_lifecycle SQLite::SQLite3 Boost::json)

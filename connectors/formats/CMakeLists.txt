find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
include(parquet/arrow.cmake)

sinkd_library(formats sinkd_model sinkd_config Boost::json OpenSSL::Crypto simdjson::simdjson)
target_link_libraries(sinkd_formats PRIVATE Parquet::parquet_shared)

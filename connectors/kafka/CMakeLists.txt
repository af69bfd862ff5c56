find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(CURL 7.85 REQUIRED)
pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.8)

sinkd_library(kafka sinkd_model sinkd_config sinkd_formats Boost::json CURL::libcurl
              PkgConfig::RDKAFKA)

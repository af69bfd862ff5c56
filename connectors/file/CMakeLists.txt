find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)

sinkd_library(file sinkd_model sinkd_config simdjson::simdjson ZLIB::ZLIB PkgConfig::RE2
              PkgConfig::XXHASH)

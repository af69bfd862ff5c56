find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)

sinkd_library(iceberg sinkd_model sinkd_config sinkd_formats Boost::json CURL::libcurl
              OpenSSL::Crypto SQLite::SQLite3 ZLIB::ZLIB PkgConfig::RE2
              PkgConfig::XXHASH PkgConfig::ZSTD)

find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(ZLIB REQUIRED)
pkg_check_modules(MARIADB REQUIRED IMPORTED_TARGET GLOBAL libmariadb>=3.2)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)

sinkd_library(mysql sinkd_model sinkd_config sinkd_formats sinkd_sql Boost::json Boost::url
              PkgConfig::MARIADB PkgConfig::RE2 PkgConfig::ZSTD ZLIB::ZLIB)

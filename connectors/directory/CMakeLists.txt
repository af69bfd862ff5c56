find_package(Boost 1.81 REQUIRED COMPONENTS json)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)

sinkd_library(directory sinkd_model sinkd_config sinkd_formats Boost::json PkgConfig::XXHASH)

pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.8)
sinkd_library(kafka sinkd_model sinkd_config sinkd_formats PkgConfig::RDKAFKA)

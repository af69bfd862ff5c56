pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET GLOBAL libpq>=14)

sinkd_library(postgres sinkd_model sinkd_config sinkd_formats sinkd_sql PkgConfig::LIBPQ)

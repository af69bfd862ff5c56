pkg_check_modules(systemd REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
sinkd_library(service sinkd_supervisor sinkd_config sinkd_http sinkd_directory sinkd_file
              sinkd_iceberg sinkd_kafka sinkd_mysql sinkd_page sinkd_postgres
              spdlog::spdlog PkgConfig::systemd)
target_compile_definitions(sinkd_service PUBLIC SINKD_VERSION="${PROJECT_VERSION}")
sinkd_embed(service openapi.json)

sinkd_library(service sinkd_supervisor sinkd_config sinkd_http sinkd_directory sinkd_file
              sinkd_kafka sinkd_page sinkd_postgres spdlog::spdlog)
target_compile_definitions(sinkd_service PUBLIC SINKD_VERSION="${PROJECT_VERSION}")

find_package(OpenSSL REQUIRED)

sinkd_library(sql sinkd_model sinkd_config sinkd_formats OpenSSL::Crypto)

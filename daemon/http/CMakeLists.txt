find_package(OpenSSL REQUIRED)
sinkd_library(http sinkd_model Boost::json Boost::url OpenSSL::SSL)

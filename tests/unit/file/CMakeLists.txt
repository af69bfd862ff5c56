find_package(ZLIB REQUIRED)

sinkd_unit_tests(file sinkd_file ZLIB::ZLIB)

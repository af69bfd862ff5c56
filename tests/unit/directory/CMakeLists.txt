sinkd_unit_tests(directory sinkd_directory sinkd_file)
# See steps.hpp.
target_link_options(directory_tests PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)

sinkd_unit_tests(directory sinkd_directory sinkd_file)
# See steps.hpp.
target_link_options(directory_tests PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)
# Beside the Parquet module.
set_target_properties(directory_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

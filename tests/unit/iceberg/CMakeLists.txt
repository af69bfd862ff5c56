sinkd_unit_tests(iceberg sinkd_iceberg)
# Beside the Parquet module.
set_target_properties(iceberg_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

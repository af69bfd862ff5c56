set(every_connector sinkd_directory sinkd_file sinkd_iceberg sinkd_kafka sinkd_mysql sinkd_postgres)
add_library(all_connectors STATIC ${PROJECT_SOURCE_DIR}/daemon/service/connectors.cpp)
target_link_libraries(all_connectors PUBLIC ${every_connector})

if(NOT CMAKE_BUILD_TYPE STREQUAL Fuzz)
  sinkd_unit_tests(fuzz all_connectors sinkd_lifecycle)
  return()
endif()

add_library(fuzz_driver OBJECT libfuzzer.cpp target.cpp)
target_link_libraries(fuzz_driver PUBLIC sinkd_model)
sinkd_unite_by_folder(fuzz_driver)

# Makes the program fuzz_NAME from NAME.cpp.
function(sinkd_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_driver ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

sinkd_fuzzer(avro sinkd_iceberg)
sinkd_fuzzer(binlog sinkd_mysql)
sinkd_fuzzer(configuration all_connectors)
sinkd_fuzzer(copy sinkd_postgres)
sinkd_fuzzer(lines sinkd_file)
sinkd_fuzzer(pgoutput sinkd_postgres)
sinkd_fuzzer(progress ${every_connector} sinkd_lifecycle)

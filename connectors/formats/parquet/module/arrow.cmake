# Provides Parquet::parquet_shared: the system's, or else the one that scripts/setup has unpacked,
# which then travels with the program.
find_package(Parquet CONFIG QUIET GLOBAL)
if(Parquet_FOUND)
  return()
endif()

find_path(ARROW_ROOT include/parquet/file_writer.h REQUIRED)
file(GLOB arrow_library ${ARROW_ROOT}/lib/libarrow.so.*)
file(GLOB parquet_library ${ARROW_ROOT}/lib/libparquet.so.*)

add_library(Parquet::parquet_shared SHARED IMPORTED GLOBAL)
set_target_properties(Parquet::parquet_shared PROPERTIES IMPORTED_LOCATION ${parquet_library})
target_include_directories(Parquet::parquet_shared INTERFACE ${ARROW_ROOT}/include)
target_link_libraries(Parquet::parquet_shared INTERFACE ${arrow_library})

file(COPY ${arrow_library} ${parquet_library} DESTINATION ${PROJECT_BINARY_DIR}
     NO_SOURCE_PERMISSIONS)
install(FILES ${arrow_library} ${parquet_library} DESTINATION ${SINKD_PRIVATE_LIBDIR})
install(DIRECTORY ${ARROW_ROOT}/licenses/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/apache-arrow)

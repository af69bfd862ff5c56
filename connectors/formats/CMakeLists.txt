find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)
include(parquet/module/arrow.cmake)

sinkd_library(formats sinkd_model sinkd_config Boost::json OpenSSL::Crypto simdjson::simdjson
              PkgConfig::XXHASH ${CMAKE_DL_LIBS})

# What needs Arrow is not in the library, but in a module. See parquet/parquet.hpp.
file(GLOB module_sources CONFIGURE_DEPENDS parquet/module/*.cpp)
get_target_property(sources sinkd_formats SOURCES)
list(REMOVE_ITEM sources ${module_sources})
set_target_properties(sinkd_formats PROPERTIES SOURCES "${sources}")

add_library(sinkd_parquet MODULE ${module_sources} ${PROJECT_SOURCE_DIR}/core/model/text.cpp)
target_include_directories(sinkd_parquet PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(sinkd_parquet PRIVATE Parquet::parquet_shared fmt::fmt)
target_link_options(sinkd_parquet PRIVATE LINKER:--no-undefined)
set_target_properties(sinkd_parquet PROPERTIES
  PREFIX "" OUTPUT_NAME sinkd-parquet LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  CXX_VISIBILITY_PRESET hidden BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
install(TARGETS sinkd_parquet DESTINATION ${SINKD_PRIVATE_LIBDIR})
# No fuzz target loads it, and clang leaves a module's sanitizers undefined.
if(NOT CMAKE_BUILD_TYPE STREQUAL Fuzz)
  add_dependencies(sinkd_formats sinkd_parquet)
endif()

# An upgrade can put a newer module in an older daemon's way. It is used only if all this is equal.
set(abi ${PROJECT_VERSION})
foreach(header connectors/formats/parquet/parquet.hpp connectors/formats/parquet/packed_rows.hpp
               core/model/error.hpp core/model/table.hpp)
  file(SHA1 ${PROJECT_SOURCE_DIR}/${header} hash)
  string(SHA1 abi ${abi}${hash})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
endforeach()
set_property(SOURCE parquet/parquet.cpp parquet/module/module.cpp PROPERTY COMPILE_DEFINITIONS
  SINKD_PARQUET_ABI="sinkd-abi-${abi}" SINKD_PRIVATE_LIBDIR="${SINKD_PRIVATE_LIBDIR}"
  SINKD_PARQUET_MODULE="$<TARGET_FILE_NAME:sinkd_parquet>")

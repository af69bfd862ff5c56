cmake_minimum_required(VERSION 3.25)
project(sinkd VERSION 0.1.0 LANGUAGES CXX)

option(SINKD_TESTS "Build the unit tests" ON)
set(SINKD_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")
# It takes a third of the time. In return, two files of a folder cannot share a private name.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -g1")
# clang objects to what g++ 12's own library calls.
set(CMAKE_CXX_FLAGS_FUZZ "-O1 -g1 -Wno-deprecated-declarations")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, every checkout shares one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Designated initializers leave defaulted members out on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Werror -Wno-missing-field-initializers)
if(SINKD_SANITIZE)
  add_compile_options(-fsanitize=${SINKD_SANITIZE} -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${SINKD_SANITIZE})
  if(SINKD_SANITIZE STREQUAL thread)
    add_compile_options(-Wno-tsan)  # It cannot follow Asio's fences, but sees its locks.
  endif()
endif()

include(GNUInstallDirs)
# Where the libraries that the system lacks are installed.
set(SINKD_PRIVATE_LIBDIR lib/sinkd)
# So that the installed program needs no particular release of Boost.
set(Boost_USE_STATIC_LIBS ON)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

function(sinkd_unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${name})
  endforeach()
endfunction()

# Makes the library sinkd_NAME from the sources in and below the current folder.
function(sinkd_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(sinkd_${name} STATIC ${sources})
  target_include_directories(sinkd_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(sinkd_${name} PUBLIC ${ARGN})
  sinkd_unite_by_folder(sinkd_${name})
endfunction()

# Builds the files into the library sinkd_NAME. One of its sources includes "NAME_files.inc", which
# lists them as {"file name", contents}.
function(sinkd_embed name)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME file_name)
    file(SIZE ${file} size)
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
    string(APPEND entries "{\"${file_name}\", {\"${bytes}\", ${size}}},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  file(GENERATE OUTPUT embedded/${name}_files.inc CONTENT "${entries}")
  target_include_directories(sinkd_${name} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# Adds each folder that matches the pattern and has a CMakeLists.txt.
function(sinkd_add_folders pattern)
  file(GLOB lists CONFIGURE_DEPENDS ${pattern}/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

sinkd_add_folders(core/*)
sinkd_add_folders(config)
sinkd_add_folders(connectors/*)
sinkd_add_folders(daemon)

if(SINKD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

add_library(thread_sanitizer OBJECT EXCLUDE_FROM_ALL tests/thread_sanitizer.cpp)
if(SINKD_SANITIZE STREQUAL thread)
  target_link_libraries(sinkd PRIVATE thread_sanitizer)
endif()

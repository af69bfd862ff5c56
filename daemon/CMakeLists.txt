find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

add_subdirectory(http)
add_subdirectory(service)
add_subdirectory(cli)

add_executable(sinkd main.cpp)
target_link_libraries(sinkd PRIVATE sinkd_cli)
set_target_properties(sinkd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS sinkd)
install(FILES ${PROJECT_SOURCE_DIR}/systemd/sinkd.service DESTINATION lib/systemd/system)
install(FILES ${PROJECT_SOURCE_DIR}/systemd/sinkd.sysusers DESTINATION lib/sysusers.d
        RENAME sinkd.conf)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/ DESTINATION ${CMAKE_INSTALL_DOCDIR}
        FILES_MATCHING PATTERN *.yaml)

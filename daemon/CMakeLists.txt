find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

add_subdirectory(http)
add_subdirectory(page)
add_subdirectory(service)
add_subdirectory(cli)

add_executable(sinkd main.cpp)
target_link_libraries(sinkd PRIVATE sinkd_cli)
set_target_properties(sinkd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# One search path for the build and the installation: to change it later, CMake would pad it with
# an empty entry, which means the current folder.
set_target_properties(sinkd PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN;$ORIGIN/../${SINKD_PRIVATE_LIBDIR}")

install(TARGETS sinkd)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/systemd/ DESTINATION lib/systemd/system
        FILES_MATCHING PATTERN *.service PATTERN *.timer)
install(FILES ${PROJECT_SOURCE_DIR}/systemd/sinkd.sysusers DESTINATION lib/sysusers.d
        RENAME sinkd.conf)
install(FILES ${PROJECT_SOURCE_DIR}/config/sinkd.schema.json
              ${PROJECT_SOURCE_DIR}/systemd/sinkd.rules.yml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/sinkd OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/ DESTINATION ${CMAKE_INSTALL_DOCDIR}
        FILES_MATCHING PATTERN *.yaml)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})

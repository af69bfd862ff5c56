sinkd_unit_tests(simulation sinkd_supervisor)
target_sources(simulation_tests PRIVATE ../core/fakes.cpp ../core/manual_loop.cpp
                                        ../core/test_daemon.cpp)
sinkd_unite_by_folder(simulation_tests)

sinkd_unit_tests(config sinkd_config)

sinkd_unit_tests(kafka sinkd_kafka)

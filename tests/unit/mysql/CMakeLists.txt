sinkd_unit_tests(mysql sinkd_mysql)

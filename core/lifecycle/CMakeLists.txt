sinkd_library(lifecycle sinkd_model)
# The two lifecycles use the same words.
set_property(SOURCE stream_lifecycle.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

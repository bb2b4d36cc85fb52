add_executable(graphstep-graph-bench EXCLUDE_FROM_ALL graph_view_bench.cpp)
graphstep_product(graphstep-graph-bench)
target_link_libraries(graphstep-graph-bench PRIVATE graphstep-viewers)

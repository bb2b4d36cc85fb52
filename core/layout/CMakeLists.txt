# Linked to dot's plugin directly, the worker starts without reading Graphviz's configuration or any font.
find_library(GRAPHVIZ_DOT_PLUGIN gvplugin_dot_layout HINTS ${Graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz REQUIRED)
add_executable(graphstep-layout-worker worker/main.cpp)
graphstep_product(graphstep-layout-worker)
target_link_libraries(graphstep-layout-worker PRIVATE graphstep-base PkgConfig::Graphviz ${GRAPHVIZ_DOT_PLUGIN})

graphstep_glob(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/layout/worker/[^/]*$")
add_library(graphstep-layout STATIC ${sources})
graphstep_product(graphstep-layout)
graphstep_precompile(graphstep-layout)
target_link_libraries(graphstep-layout PUBLIC graphstep-core PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
add_dependencies(graphstep-layout graphstep-layout-worker)

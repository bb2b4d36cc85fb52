graphstep_glob(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(graphstep ${sources})
graphstep_product(graphstep)
graphstep_precompile(graphstep)
add_dependencies(graphstep graphstep-engine)
target_compile_definitions(graphstep PRIVATE GRAPHSTEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(graphstep PRIVATE graphstep-executors CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::Edit)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON) # Runs once, and compiles slowly.

graphstep_glob(sources ${CMAKE_CURRENT_SOURCE_DIR})
# Other builds only compile it, which is what the linter needs.
if(NOT GRAPHSTEP_SANITIZER STREQUAL "address")
    add_library(graphstep-fuzz OBJECT EXCLUDE_FROM_ALL ${sources})
else()
    add_executable(graphstep-fuzz EXCLUDE_FROM_ALL ${sources})
    # The sanitizer's own operator new aborts where the library's throws bad_alloc.
    target_link_options(graphstep-fuzz PRIVATE -fsanitize=fuzzer -fno-sanitize-link-c++-runtime)
    set_source_files_properties(mutation.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()
graphstep_product(graphstep-fuzz)
target_link_libraries(graphstep-fuzz PRIVATE graphstep-executors graphstep-layout PkgConfig::Zip)

# Few executables, because each costs a link; every test_*.cpp is still a test of its own for CTest.
add_custom_target(graphstep-all-tests)

graphstep_glob(support_sources support)
add_library(graphstep-test-support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_link_libraries(graphstep-test-support PUBLIC graphstep-executors Qt6::Test)
target_compile_options(graphstep-test-support PUBLIC -O0)

function(graphstep_test_program target)
    graphstep_glob(sources ${ARGN})
    add_executable(${target} EXCLUDE_FROM_ALL ${sources})
    set_target_properties(${target} PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF AUTOGEN_TARGET_DEPENDS "${sources}")
    target_link_libraries(${target} PRIVATE graphstep-test-support)
    add_dependencies(graphstep-all-tests ${target})
    add_dependencies(graphstep-generated ${target}_autogen)
    list(FILTER sources INCLUDE REGEX "/test_[^/]*\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_test(NAME ${name} COMMAND ${target} ${name})
        set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
            "QT_QPA_PLATFORM=offscreen;GRAPHSTEP_SOURCE_DIR=${PROJECT_SOURCE_DIR}")
    endforeach()
endfunction()

graphstep_test_program(graphstep-tests core executors)

if(TARGET graphstep-layout)
    target_link_libraries(graphstep-tests PRIVATE graphstep-layout)
endif()
if(TARGET graphstep-viewers)
    graphstep_test_program(graphstep-gui-tests viewers app/gui)
    target_link_libraries(graphstep-gui-tests PRIVATE graphstep-viewers $<TARGET_NAME_IF_EXISTS:graphstep-window>)
endif()

add_subdirectory(bench)

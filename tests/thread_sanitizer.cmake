# Only the files that threads share are instrumented. The rest compile as in the release build, so ccache has them.
function(graphstep_watch_threads target)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
    file(GLOB sources ${ARGN})
    set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
        COMPILE_OPTIONS "-fsanitize=thread;-O1;-g1")
endfunction()

graphstep_test_program(graphstep-thread-tests FILES core/main.cpp
    core/base/test_system.cpp executors/debugger/test_session.cpp viewers/test_work_queue.cpp
    ../viewers/work_queue.cpp ../viewers/work_queue.h)
target_compile_options(graphstep-thread-tests PRIVATE -fsanitize=thread -g1)
target_link_options(graphstep-thread-tests PRIVATE -fsanitize=thread)

graphstep_watch_threads(graphstep-base core/base/parallel.cpp)
graphstep_watch_threads(graphstep-core core/tensor/tensor.cpp core/trace/snapshot.cpp)
graphstep_watch_threads(graphstep-executors executors/session.cpp executors/debugger/*.cpp)

# The hot loops are one shared library built for each instruction set; the loader picks the processor's best.
# Its interface is plain pointers and its other symbols are hidden, so no AVX inline function can leak out.
graphstep_glob(hot_sources kernels/hot)
set_source_files_properties(kernels/hot/rows.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
function(graphstep_hot_library target folder)
    add_library(${target} SHARED ${hot_sources})
    graphstep_product(${target})
    target_compile_options(${target} PRIVATE $<$<NOT:$<STREQUAL:${GRAPHSTEP_SANITIZER},address>>:-O3> -fno-math-errno
        -ffp-contract=fast ${ARGN})
    target_compile_definitions(${target} PRIVATE NDEBUG EIGEN_DONT_PARALLELIZE)
    target_link_libraries(${target} PRIVATE Eigen3::Eigen)
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME graphstep-hot CXX_VISIBILITY_PRESET hidden
        VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

graphstep_hot_library(graphstep-hot lib)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT GRAPHSTEP_SANITIZER STREQUAL "address")
    foreach(level x86-64-v3 x86-64-v4)
        graphstep_hot_library(graphstep-hot-${level} lib/glibc-hwcaps/${level} -march=${level}
            -mprefer-vector-width=512)
        add_dependencies(graphstep-hot graphstep-hot-${level})
    endforeach()
endif()

# It loads the engines at run time, so it links neither.
graphstep_glob(worker_sources engines/worker)
add_executable(graphstep-engine ${worker_sources})
graphstep_product(graphstep-engine)
graphstep_precompile(graphstep-engine nlohmann/json.hpp)
target_link_libraries(graphstep-engine PRIVATE graphstep-base nlohmann_json::nlohmann_json)
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(ONNXRUNTIME_INCLUDE_DIR)
    target_include_directories(graphstep-engine SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
    target_compile_definitions(graphstep-engine PRIVATE GRAPHSTEP_HAS_ONNXRUNTIME_HEADER)
endif()

graphstep_glob(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(REMOVE_ITEM sources ${hot_sources} ${worker_sources})
add_library(graphstep-executors STATIC ${sources})
graphstep_product(graphstep-executors)
graphstep_precompile(graphstep-executors)
target_compile_options(graphstep-executors PRIVATE $<$<CONFIG:Debug>:-O1>)
target_link_libraries(graphstep-executors PUBLIC graphstep-core
    PRIVATE graphstep-hot Eigen3::Eigen nlohmann_json::nlohmann_json re2::re2)

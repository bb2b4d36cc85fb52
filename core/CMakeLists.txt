# The worker programs need this and nothing else of the core.
graphstep_glob(sources base platform)
add_library(graphstep-base STATIC ${sources})
graphstep_product(graphstep-base)
graphstep_precompile(graphstep-base)
target_link_libraries(graphstep-base PRIVATE reproc++ TBB::tbb ${Iconv_LIBRARY} ${CMAKE_DL_LIBS} Threads::Threads)

add_executable(graphstep-shape-worker formats/onnx/worker/main.cpp)
graphstep_product(graphstep-shape-worker)
target_link_libraries(graphstep-shape-worker PRIVATE graphstep-base ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)

graphstep_glob(sources tensor graph formats trace report)
list(FILTER sources EXCLUDE REGEX "/worker/[^/]*$")
add_library(graphstep-core STATIC ${sources})
graphstep_product(graphstep-core)
graphstep_precompile(graphstep-core nlohmann/json.hpp onnx/onnx_pb.h)
add_dependencies(graphstep-core graphstep-shape-worker)
target_link_libraries(graphstep-core PUBLIC graphstep-base
    PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf pugixml::pugixml flatbuffers::flatbuffers_shared
            nlohmann_json::nlohmann_json Eigen3::Eigen PkgConfig::Zip PkgConfig::XxHash PkgConfig::Images Threads::Threads)

set_source_files_properties(tensor/vector_convert.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON) # For its vectoriser.

add_subdirectory(layout)

# The worker programs need this file and nothing else of the core.
add_library(graphstep-linux STATIC base/linux.cpp)
graphstep_product(graphstep-linux)
target_link_libraries(graphstep-linux PUBLIC ${CMAKE_DL_LIBS})

graphstep_glob(sources base tensor graph formats trace report)
list(FILTER sources EXCLUDE REGEX "/base/linux\\.cpp$")
add_library(graphstep-core STATIC ${sources})
graphstep_product(graphstep-core)
graphstep_precompile(graphstep-core nlohmann/json.hpp)
target_link_libraries(graphstep-core PUBLIC graphstep-linux
    PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf pugixml::pugixml flatbuffers::flatbuffers_shared
            nlohmann_json::nlohmann_json Eigen3::Eigen PkgConfig::Zip PkgConfig::XxHash PkgConfig::Images ${Iconv_LIBRARY} Threads::Threads)

set_source_files_properties(tensor/vector_convert.cpp PROPERTIES COMPILE_OPTIONS -O3) # For its vectoriser.

add_subdirectory(layout)

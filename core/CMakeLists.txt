graphstep_glob(sources base tensor graph formats trace compare)
add_library(graphstep-core STATIC ${sources})
graphstep_product(graphstep-core)
target_link_libraries(graphstep-core
    PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf pugixml::pugixml flatbuffers::flatbuffers_shared
            nlohmann_json::nlohmann_json Eigen3::Eigen PkgConfig::Zip PkgConfig::XxHash PkgConfig::Images ${Iconv_LIBRARY} Threads::Threads)

add_subdirectory(layout)

#include "core/formats/onnx/model_writer.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <optional>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/onnx/conversion_nodes.h"
#include "core/formats/onnx/graph_writer.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/onnx/opset_upgrade.h"
#include "core/tensor/packing.h"

namespace graphstep::onnxformat {
namespace {

/// Leaves the nodes room below protobuf's limit of 2 GB.
constexpr std::int64_t mostInlineBytes = std::int64_t{3} << 29;
/// Shape inference reads small tensors, and cannot if they are external.
constexpr std::size_t leastExternalBytes = 1024;
constexpr std::int64_t pageBytes = 4096;

class DataFile {
public:
    explicit DataFile(const std::string& path) : file_(path), location_(fileName(path)) {}

    void take(onnx::TensorProto& tensor) {
        const std::string& bytes = tensor.raw_data();
        if (bytes.size() < leastExternalBytes) {
            return;
        }
        const std::int64_t padding = (pageBytes - size_ % pageBytes) % pageBytes;  // So that runtimes can map it.
        file_.write(std::string(padding, '\0'));
        file_.write(bytes);
        for (const auto& [key, value] : {std::pair("location", location_),
                                         {"offset", std::to_string(size_ + padding)},
                                         {"length", std::to_string(bytes.size())}}) {
            onnx::StringStringEntryProto& entry = *tensor.add_external_data();
            entry.set_key(key);
            entry.set_value(value);
        }
        size_ += padding + std::ssize(bytes);
        tensor.set_data_location(onnx::TensorProto::EXTERNAL);
        const std::unique_ptr<std::string> freed(tensor.release_raw_data());
    }

    bool commit() {
        if (size_ > 0) {
            file_.commit();
        }
        return size_ > 0;
    }

private:
    AtomicFile file_;
    std::string location_;
    std::int64_t size_ = 0;
};

std::int64_t weightBytes(const Graph& graph) {
    std::int64_t bytes = 0;
    for (const Graph* each : allGraphs(graph)) {
        for (const ValueInfo& value : each->values) {
            bytes += value.weight ? value.weight->size() * bitWidth(value.weight->dtype()) / 8 : 0;
        }
    }
    return bytes;
}

/// Applications read labels and sizes from it. Model::metadata starts with what the reader says of the file itself.
void copyMetadata(const Model& source, bool keepsOpset, onnx::ModelProto& model) {
    for (const auto& [key, value] : source.metadata) {
        if (key == "IR version") {
            constexpr std::int64_t hasPlainInitializers = 4;
            const std::int64_t needed =
                keepsOpset && model.functions().empty() ? hasPlainInitializers : model.ir_version();
            model.set_ir_version(std::max(needed, parseInteger(value).value_or(0)));
        } else if (key == "domain") {
            model.set_domain(value);
        } else if (key == "description") {
            model.set_doc_string(value);
        } else if (const std::optional<std::int64_t> number = parseInteger(value); key == "version" && number) {
            model.set_model_version(*number);
        } else if (key != "opsets" && key != "producer" && key != "graph") {
            onnx::StringStringEntryProto& entry = *model.add_metadata_props();
            entry.set_key(key);
            entry.set_value(value);
        }
    }
}

void relocate(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, const std::string& location);

void relocate(onnx::GraphProto& graph, const std::string& location) {
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
        for (onnx::StringStringEntryProto& entry : *tensor.mutable_external_data()) {
            if (entry.key() == "location") {
                entry.set_value(location);
            }
        }
    }
    relocate(*graph.mutable_node(), location);
}

void relocate(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, const std::string& location) {
    for (onnx::NodeProto& node : nodes) {
        for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
            if (attribute.has_g()) {
                relocate(*attribute.mutable_g(), location);
            }
        }
    }
}

}  // namespace

bool canBeSaved(const Model& model) {
    return model.dialect == &dialect;
}

/// ONNX Runtime inlines operators such as HardSwish under these names. A model that it has saved holds some, and is
/// refused if it holds such an operator too.
void avoidReservedNames(Graph& graph) {
    for (ValueInfo& value : graph.values) {
        if (std::string& name = value.names.front(); name.starts_with("_inlfunc_")) {
            name.erase(0, 1);
        }
    }
}

std::string dataPathOf(const std::string& path) {
    return path + ".data";
}

bool saveModel(const Graph& graph, const Model& source, const std::string& path) {
    std::optional<DataFile> data;
    if (!source.companionFiles.empty() || weightBytes(graph) > mostInlineBytes) {
        data.emplace(dataPathOf(path));
    }
    const std::int64_t own = opsetOf(source.graph);
    const WriteOptions options{.opset = commonOpset(graph, own), .onInitializer = [&](onnx::TensorProto& tensor) {
                                   throwIfCancelled();
                                   if (data) {
                                       data->take(tensor);
                                   }
                               }};
    onnx::ModelProto model;
    modelToProto(graph, options, model);
    copyMetadata(source, options.opset == own, model);
    const bool hasData = data && data->commit();
    writeFile(path, serialized(model));
    return hasData;
}

std::string movedTo(std::string_view bytes, const std::string& path) {
    onnx::ModelProto model;
    if (!model.ParseFromArray(bytes.data(), int(bytes.size()))) {
        fail(ErrorKind::Io, "the model that was to become '{}' has been damaged", path);
    }
    const std::string location = fileName(dataPathOf(path));
    relocate(*model.mutable_graph(), location);
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
        relocate(*function.mutable_node(), location);
    }
    return serialized(model);
}

}  // namespace graphstep::onnxformat

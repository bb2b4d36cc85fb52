#include "core/formats/onnx/external_links.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <vector>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/folders.h"
#include "core/base/parse_file.h"

namespace graphstep::onnxformat {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

/// Tensors lie in initializers, attributes, bodies and functions, so every message is searched.
void findLocations(Message& message, std::vector<std::string*>& locations) {
    if (auto* tensor = google::protobuf::DynamicCastMessage<onnx::TensorProto>(&message)) {
        for (onnx::StringStringEntryProto& entry : *tensor->mutable_external_data()) {
            if (entry.key() == "location" && tensor->data_location() == onnx::TensorProto::EXTERNAL) {
                locations.push_back(entry.mutable_value());
            }
        }
        return;
    }
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    std::vector<const FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
        if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) {
            continue;
        }
        if (!field->is_repeated()) {
            findLocations(*reflection.MutableMessage(&message, field), locations);
            continue;
        }
        for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
            findLocations(*reflection.MutableRepeatedMessage(&message, field, i), locations);
        }
    }
}

}  // namespace

std::string withResolvedLocations(const Model& model) {
    onnx::ModelProto proto;
    if (!parseFile(*InputFile::open(model.path),
                   [&](std::string_view bytes) { return proto.ParseFromString(bytes); })) {
        fail(ErrorKind::Io, "{} has changed since it was opened; open it again", model.path);
    }
    std::vector<std::string*> locations;
    findLocations(proto, locations);
    const std::set<std::string> read(model.companionFiles.begin(), model.companionFiles.end());
    if (read.empty()) {
        return proto.SerializeAsString();
    }
    // A file that the user has chosen is read first, in place of one location, and the others are sought beside it.
    const std::string& first = model.companionFiles.front();
    const bool isChosen = read.size() < model.companionFiles.size() ||
                          std::ranges::none_of(
                              locations,
                              [&](const std::string* location) {
                                  return (std::filesystem::path(model.path).parent_path() /
                                          std::filesystem::path(*location).lexically_normal()) == first;
                              });
    const std::string folder = realFolderOf(model.companionFiles);
    for (std::string* location : locations) {
        const std::string beside = fileBeside(isChosen ? first : model.path, *location);
        const std::string& file = isChosen && !read.contains(beside) ? first : beside;
        *location = std::filesystem::weakly_canonical(std::filesystem::absolute(file)).lexically_relative(folder);
    }
    return proto.SerializeAsString();
}

}  // namespace graphstep::onnxformat

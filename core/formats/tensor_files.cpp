#include "core/formats/tensor_files.h"

#include <map>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"
#include "core/formats/arrays/json_arrays.h"
#include "core/formats/arrays/npy.h"
#include "core/formats/arrays/npz.h"
#include "core/formats/arrays/safetensors.h"
#include "core/formats/identify.h"
#include "core/formats/onnx/value_files.h"
#include "core/graph/graph.h"

namespace graphstep {
namespace {

std::vector<NamedValue> readArchive(const std::string& path, const WantedType& wanted) {
    const arrays::NpzReader archive(path);
    std::vector<NamedValue> values;
    for (std::size_t i = 0; i < archive.keys().size(); ++i) {
        values.push_back({archive.keys()[i], archive.read(i, wanted(archive.keys()[i]))});
    }
    return values;
}

std::vector<NamedValue> readShards(const InputFile& index) {
    std::vector<NamedValue> values;
    for (const std::string& name : arrays::shardsOf(decodeText(index.bytes()))) {
        const std::string path = fileBeside(index.path(), name);
        if (const FileIdentity shard = identify(path); shard.store != TensorStore::Safetensors) {
            throw Error(ErrorKind::InvalidFile, shard.insteadOf("a safetensors file"), name);
        }
        const std::vector<NamedValue> part = readTensorFile(path);
        values.insert(values.end(), part.begin(), part.end());
    }
    return values;
}

void requireNotForeign(const FileIdentity& identity, const std::string& path) {
    if (identity.kind == FileKind::Foreign) {
        throw Error(ErrorKind::InvalidFile, identity.insteadOf("weights that graphstep reads"), path);
    }
}

std::vector<NamedValue> readTensors(const InputFile& file, const WantedType& wanted) {
    const FileIdentity identity = identify(file);
    switch (identity.store) {
        case TensorStore::Npy:
            return {{.value = arrays::parseNpy(file.bytes(), wanted(""))}};
        case TensorStore::Npz:
            return readArchive(file.path(), wanted);
        case TensorStore::Safetensors:
            return arrays::parseSafetensors(file.bytes());
        case TensorStore::SafetensorsIndex:
            return readShards(file);
        case TensorStore::Json:
            return arrays::parseJsonArrays(decodeText(file.bytes()), wanted);
        case TensorStore::OnnxProto:
            return {onnxformat::parseValue(file.bytes(), ValueKind::Tensor)};
        default:
            throw Error(ErrorKind::InvalidFile,
                        identity.insteadOf("a .npy, .npz, .safetensors, JSON or ONNX .pb file"));
    }
}

}  // namespace

WantedType typesIn(const Graph& graph) {
    std::map<std::string, DType> types;
    for (const ValueInfo& value : graph.values) {
        for (const std::string& name : value.names) {
            types.emplace(name, value.type().dtype);
        }
    }
    return [types = std::move(types)](const std::string& name) {
        const auto found = types.find(name);
        return found != types.end() ? found->second : DType::Unknown;
    };
}

std::vector<NamedValue> readTensorFile(const std::string& path, const WantedType& wanted) {
    const WantedType unknown = [](const std::string&) { return DType::Unknown; };
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    try {
        return parseFile(*file, [&](std::string_view) { return readTensors(*file, wanted ? wanted : unknown); });
    } catch (const Error& error) {
        throw error.kind() == ErrorKind::Io ? error : error.within(path);
    }
}

std::shared_ptr<const InputFile> openWeightsFile(const std::string& path) {
    std::shared_ptr<const InputFile> file = InputFile::open(path);
    requireNotForeign(identify(*file), path);
    return file;
}

bool isTensorArchive(const std::string& path) {
    const FileIdentity identity = identify(*InputFile::open(path));
    requireNotForeign(identity, path);
    return identity.store == TensorStore::Npz || identity.store == TensorStore::Safetensors ||
           identity.store == TensorStore::SafetensorsIndex;
}

void writeNpy(const std::string& path, const Tensor& tensor) {
    const arrays::NpyParts parts = arrays::toNpy(tensor);
    AtomicFile file(path);
    file.write(parts.header);
    file.write(parts.dataBytes());
    file.commit();
}

void writeNpz(const std::string& path, const std::vector<NamedValue>& values) {
    arrays::NpzWriter writer(path);
    for (const NamedValue& named : values) {
        writer.add(named.name, named.value);
    }
    writer.commit();
}

}  // namespace graphstep

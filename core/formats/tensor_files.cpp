#include "core/formats/tensor_files.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"
#include "core/formats/arrays/npy.h"
#include "core/formats/arrays/npz.h"
#include "core/formats/arrays/safetensors.h"
#include "core/formats/identify.h"
#include "core/formats/onnx/value_files.h"

namespace graphstep {
namespace {

std::vector<NamedValue> readArchive(const std::string& path) {
    const arrays::NpzReader archive(path);
    std::vector<NamedValue> values;
    for (std::size_t i = 0; i < archive.keys().size(); ++i) {
        values.push_back({archive.keys()[i], archive.read(i)});
    }
    return values;
}

std::vector<NamedValue> readTensors(const InputFile& file) {
    const FileIdentity identity = identify(file);
    switch (identity.store) {
        case TensorStore::Npy:
            return {{.value = arrays::parseNpy(file.bytes())}};
        case TensorStore::Npz:
            return readArchive(file.path());
        case TensorStore::Safetensors:
            return arrays::parseSafetensors(file.bytes());
        case TensorStore::OnnxProto:
            return {onnxformat::parseValue(file.bytes(), ValueKind::Tensor)};
        default:
            throw Error(ErrorKind::InvalidFile, identity.insteadOf("a .npy, .npz, .safetensors or ONNX .pb file"));
    }
}

}  // namespace

std::vector<NamedValue> readTensorFile(const std::string& path) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    try {
        return parseFile(*file, [&](std::string_view) { return readTensors(*file); });
    } catch (const Error& error) {
        throw error.kind() == ErrorKind::Io ? error : error.within(path);
    }
}

bool isTensorArchive(const std::string& path) {
    const FileIdentity identity = identify(*InputFile::open(path));
    if (identity.kind == FileKind::Foreign) {
        throw Error(ErrorKind::InvalidFile, identity.insteadOf("weights that graphstep reads"), path);
    }
    return identity.store == TensorStore::Npz || identity.store == TensorStore::Safetensors;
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

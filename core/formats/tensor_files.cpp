#include "core/formats/tensor_files.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"
#include "core/formats/arrays/npy.h"
#include "core/formats/arrays/npz.h"
#include "core/formats/arrays/safetensors.h"
#include "core/formats/onnx/value_files.h"

namespace graphstep {
namespace {

std::vector<NamedValue> readTensors(std::string_view bytes, const std::string& path) {
    if (bytes.starts_with(arrays::npyMagic)) {
        return {{.value = arrays::parseNpy(bytes)}};
    }
    if (arrays::isSafetensors(bytes)) {
        return arrays::parseSafetensors(bytes);
    }
    if (bytes.starts_with("PK")) {
        const arrays::NpzReader archive(path);
        std::vector<NamedValue> values;
        for (std::size_t i = 0; i < archive.keys().size(); ++i) {
            values.push_back({archive.keys()[i], archive.read(i)});
        }
        return values;
    }
    // A TensorProto starts with its dimensions, plain or packed, or with its type.
    if (bytes.empty() || (bytes[0] != 0x08 && bytes[0] != 0x0a && bytes[0] != 0x10)) {
        fail(ErrorKind::InvalidFile, "this is not a .npy, .npz, .safetensors or ONNX .pb file");
    }
    return {onnxformat::parseValue(bytes, ValueKind::Tensor)};
}

}  // namespace

std::vector<NamedValue> readTensorFile(const std::string& path) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    try {
        return parseFile(*file, [&](std::string_view bytes) { return readTensors(bytes, path); });
    } catch (const Error& error) {
        throw error.kind() == ErrorKind::Io ? error : error.within(path);
    }
}

bool isTensorArchive(const std::string& path) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    return file->bytes().starts_with("PK\x03\x04") || arrays::isSafetensors(file->bytes());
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

#include "core/formats/tflite/buffers.h"

#include "core/base/text.h"
#include "core/formats/tflite/sparse.h"
#include "core/tensor/convert.h"
#include "core/tensor/packing.h"

namespace graphstep::tfliteformat {
namespace {

/// A count, an offset for each string and one for the end, and then the letters.
Tensor parseStrings(const Tensor& stored, const Shape& shape) {
    const std::string_view bytes(stored.data<char>().data(), stored.size());
    const std::int64_t count = elementCount(shape);
    const auto damaged = [&] {
        fail(ErrorKind::InvalidFile, "its buffer of {} does not hold {}", counted(stored.size(), "byte"),
             counted(count, "string"));
    };
    if (count > stored.size() / 4 - 2) {
        damaged();
    }
    const auto head = toVector<std::int64_t>(unpack(DType::I32, {count + 2}, bytes.substr(0, (count + 2) * 4)));
    if (head[0] != count || head[1] < 0 || !std::is_sorted(head.begin() + 1, head.end()) ||
        head.back() > stored.size()) {
        damaged();
    }
    std::vector<std::string> strings;
    for (std::int64_t i = 1; i <= count; ++i) {
        strings.emplace_back(bytes.substr(head[i], head[i + 1] - head[i]));
    }
    return Tensor::fromStrings(shape, strings);
}

}  // namespace

Buffers::Buffers(const Record& root, const Source& source, Model& model)
    : source_(source),
      model_(model),
      buffers_(root.children({4, "buffers"})),
      groups_(root.children({8, "external_buffer_groups"})) {
    for (Record::Pointer& buffer : root.children({9, "external_buffers"})) {
        const std::int64_t id = intOf(*buffer, {0, "id"});
        external_[id] = std::move(buffer);
    }
}

Blob Buffers::inModel(std::int64_t number) const {
    if (number == 0 && buffers_.empty()) {
        return {};
    }
    if (number < 0 || number >= std::ssize(buffers_)) {
        fail(ErrorKind::InvalidFile, "it names buffer {}, and the file has {}", number, buffers_.size());
    }
    const Record& buffer = *buffers_[number];
    // Writers use an offset of 1 to keep the field's place until they know the real one.
    const std::int64_t offset = longOf(buffer, {1, "offset"});
    return offset != 0 && offset != 1 ? blobAt(offset, longOf(buffer, {2, "size"}), source_.file->size())
                                      : buffer.bytes({0, "data"});
}

std::string_view Buffers::content(std::int64_t number) const {
    return inModel(number).view(source_.content);
}

Buffers::Place Buffers::inOtherFile(std::int64_t id) {
    const auto found = external_.find(id);
    const std::int64_t group = found != external_.end() ? intOf(*found->second, {1, "group"}) : -1;
    if (group < 0 || group >= std::ssize(groups_)) {
        fail(ErrorKind::InvalidFile, "the file does not say where its external buffer {} lies", std::uint32_t(id));
    }
    const Record& buffer = *found->second;
    if (const std::string packing = buffer.string({4, "packing"}); !packing.empty()) {
        fail(ErrorKind::Unsupported, "its external buffer is packed as '{}', which is not supported", packing);
    }
    const std::string& chosen = source_.options.weightsPath;
    const std::string path =
        chosen.empty() ? fileBeside(source_.file->path(), groups_[group]->string({0, "name"})) : chosen;
    std::shared_ptr<const InputFile>& file = files_[path];
    if (!file) {
        try {
            file = InputFile::open(path);
        } catch (const Error& error) {
            model_.missingWeightsFile = path;
            model_.cannotRun = error.what();
            throw;
        }
        model_.companionFiles.push_back(path);
    }
    return {file, blobAt(longOf(buffer, {2, "offset"}), longOf(buffer, {3, "length"}), file->size())};
}

Weight::Pointer Buffers::weightOf(const Record& tensor, DType type, const Shape& shape) {
    const std::int64_t external = intOf(tensor, {10, "external_buffer"});
    const Place place =
        external != 0 ? inOtherFile(external) : Place{source_.file, inModel(intOf(tensor, {2, "buffer"}))};
    const auto stored = [&](DType as, const Shape& extents) {
        return Weight::inFile(as, extents, place.file, place.blob.fileOffset);
    };
    const Record::Pointer sparsity = tensor.child({6, "sparsity"});
    if (type == DType::Unknown || (place.blob.size == 0 && !sparsity)) {
        return nullptr;
    }
    if (type == DType::String) {
        return Weight::computed(type, shape, [bytes = stored(DType::U8, {place.blob.size}), shape] {
            return parseStrings(bytes->load(), shape);
        });
    }
    const std::int64_t needed = packedSize(type, shape);
    if (sparsity) {
        return densified(*sparsity, source_.content, shape, place.blob.size * 8 / std::max(bitWidth(type), 1),
                         [&](std::int64_t count) { return stored(type, {count}); });
    }
    if (place.blob.size < needed) {
        fail(ErrorKind::InvalidFile, "{}{} takes {}, and its buffer has {}", name(type), describe(shape),
             counted(needed, "byte"), groupedDigits(place.blob.size));
    }
    return stored(type, shape);
}

}  // namespace graphstep::tfliteformat

#include "core/graph/weight.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/tensor/packing.h"

namespace graphstep {
namespace {

/// Weights are copied rather than used in the mapping: most are misaligned there, and a mapping of a file that is
/// overwritten crashes whoever touches it.
Tensor readPacked(DType type, const Shape& shape, const InputFile& file, std::int64_t offset) {
    const bool isStoredAsInMemory = type != DType::Bool && std::size_t(bitWidth(type)) == elementSize(type) * 8;
    Tensor stored = isStoredAsInMemory ? Tensor::uninitialized(type, shape)
                                       : Tensor::uninitialized(DType::U8, {packedSize(type, shape)});
    parallelFor(stored.byteSize(), 1 << 19, [&](std::int64_t begin, std::int64_t end) {
        file.read(offset + begin, {stored.mutableBytes() + begin, std::size_t(end - begin)});
    });
    if (isStoredAsInMemory) {
        return stored;
    }
    return unpack(type, shape, {stored.data<char>().data(), std::size_t(stored.size())});
}

}  // namespace

Weight::Weight(DType type, Shape shape, Availability availability, std::function<Tensor()> loader)
    : dtype_(type),
      shape_(std::move(shape)),
      size_(elementCount(shape_)),
      availability_(availability),
      loader_(std::move(loader)) {}

Weight::Pointer Weight::of(Tensor tensor) {
    const DType type = tensor.dtype();
    Shape shape = tensor.shape();
    return computed(type, std::move(shape), [tensor = std::move(tensor)] { return tensor; });
}

Weight::Pointer Weight::inFile(DType type, Shape shape, std::shared_ptr<const InputFile> file, std::int64_t offset) {
    const std::int64_t bytes = packedSize(type, shape);
    if (offset < 0 || offset > file->size() || bytes > file->size() - offset) {
        fail(ErrorKind::InvalidFile, "{}{} takes {} at offset {}, beyond the end of {}, which has {}", name(type),
             describe(shape), counted(bytes, "byte"), groupedDigits(offset), fileName(file->path()),
             counted(file->size(), "byte"));
    }
    auto loader = [type, shape, file = std::move(file), offset] { return readPacked(type, shape, *file, offset); };
    return computed(type, std::move(shape), std::move(loader));
}

Weight::Pointer Weight::computed(DType type, Shape shape, std::function<Tensor()> loader) {
    return std::make_shared<const Weight>(type, std::move(shape), Availability::Stored, std::move(loader));
}

Weight::Pointer Weight::missing(DType type, Shape shape, std::string reason) {
    return std::make_shared<const Weight>(
        type, std::move(shape), Availability::Missing,
        [reason = std::move(reason)]() -> Tensor { throw Error(ErrorKind::Io, reason); });
}

Weight::Pointer Weight::elided(DType type, Shape shape) {
    return std::make_shared<const Weight>(type, std::move(shape), Availability::Elided, []() -> Tensor {
        fail(ErrorKind::Io, "the file does not hold this weight's values");
    });
}

}  // namespace graphstep

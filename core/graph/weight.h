#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/tensor/tensor.h"

namespace graphstep {

class InputFile;

/// A tensor stored in a model. Its elements stay in the file until load() is called, and are not kept here.
class Weight {
public:
    enum class Availability {
        Stored,
        Missing,  ///< Its data should be somewhere and is not; load() says where it was looked for.
        Elided,   ///< The format leaves its data out; a run takes it from the feeds or generates it.
    };
    using Pointer = std::shared_ptr<const Weight>;

    [[nodiscard]] static Pointer of(Tensor tensor);
    /// Packed elements at `offset`. Fails if they would pass the end of the file.
    [[nodiscard]] static Pointer inFile(DType type, Shape shape, std::shared_ptr<const InputFile> file,
                                        std::int64_t offset);
    [[nodiscard]] static Pointer computed(DType type, Shape shape, std::function<Tensor()> loader);
    [[nodiscard]] static Pointer missing(DType type, Shape shape, std::string reason);
    [[nodiscard]] static Pointer elided(DType type, Shape shape);

    Weight(DType type, Shape shape, Availability availability, std::function<Tensor()> loader);

    [[nodiscard]] DType dtype() const { return dtype_; }
    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] std::int64_t size() const { return size_; }
    [[nodiscard]] Availability availability() const { return availability_; }
    /// Safe from any thread. Fails unless the weight is Stored and its file is unchanged.
    [[nodiscard]] Tensor load() const { return loader_(); }

private:
    DType dtype_;
    Shape shape_;
    std::int64_t size_;
    Availability availability_;
    std::function<Tensor()> loader_;
};

}  // namespace graphstep

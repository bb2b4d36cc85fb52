#pragma once

#include <memory>
#include <string>

#include "core/formats/format.h"

namespace graphstep::openvinoformat {

/// The .bin that holds an IR's constants. It is opened for the first that has any bytes.
class BinFile {
public:
    /// If the file is missing, `model` is told.
    BinFile(const Source& source, Model& model);

    /// Fails if `size` contradicts the shape or the range passes the end of the file.
    [[nodiscard]] Weight::Pointer weight(DType type, const Shape& shape, std::int64_t offset, std::int64_t size);

private:
    Model& model_;
    std::string path_;
    std::shared_ptr<const InputFile> file_;
    std::string fault_;
};

}  // namespace graphstep::openvinoformat

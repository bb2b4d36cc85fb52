#pragma once

#include <map>

#include "core/formats/format.h"
#include "core/formats/tflite/fields.h"

namespace graphstep::tfliteformat {

/// Where a model's constants lie: inside the flatbuffer, after it, or in other files.
class Buffers {
public:
    /// Files that it opens are listed in `model`.
    Buffers(const Record& root, const Source& source, Model& model);

    /// Empty for a buffer that holds nothing. Fails if there is none of that number.
    [[nodiscard]] std::string_view content(std::int64_t number) const;
    /// Null if the tensor has no data. Fails if its data does not fit it.
    [[nodiscard]] Weight::Pointer weightOf(const Record& tensor, DType type, const Shape& shape);

private:
    struct Place {
        std::shared_ptr<const InputFile> file;
        Blob blob;
    };

    [[nodiscard]] Blob inModel(std::int64_t number) const;
    [[nodiscard]] Place inOtherFile(std::int64_t id);

    const Source& source_;
    Model& model_;
    std::vector<Record::Pointer> buffers_;
    std::vector<Record::Pointer> groups_;
    std::map<std::int64_t, Record::Pointer> external_;  ///< By id.
    std::map<std::string, std::shared_ptr<const InputFile>> files_;
};

}  // namespace graphstep::tfliteformat

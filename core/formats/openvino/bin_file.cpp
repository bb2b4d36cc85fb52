#include "core/formats/openvino/bin_file.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files.h"
#include "core/tensor/packing.h"

namespace graphstep::openvinoformat {

BinFile::BinFile(const Source& source, Model& model) : model_(model), path_(source.options.weightsPath) {
    if (const std::string& xml = source.file->path(); path_.empty()) {
        path_ = xml.substr(0, xml.size() - fileExtension(xml).size()) + ".bin";
    }
}

Weight::Pointer BinFile::weight(DType type, const Shape& shape, std::int64_t offset, std::int64_t size) {
    if (elementCount(shape) == 0) {
        return Weight::of(Tensor::zeros(type, shape));
    }
    if (size != packedSize(type, shape)) {
        fail(ErrorKind::InvalidFile, "its size is {}, but {}{} takes {}", counted(size, "byte"), name(type),
             describe(shape), groupedDigits(packedSize(type, shape)));
    }
    if (!file_ && fault_.empty()) {
        try {
            file_ = openWeightsFile(path_);
            model_.companionFiles.push_back(path_);
        } catch (const Error& error) {
            fault_ = text("the .bin with the model's weights is missing: {}", error.what());
            model_.missingWeightsFile = path_;
            model_.diagnostics.push_back({.message = fault_});
            if (model_.cannotRun.empty()) {
                model_.cannotRun = fault_ + ". Put it there, or name it with --weights";
            }
        }
    }
    return file_ ? Weight::inFile(type, shape, file_, offset) : Weight::missing(type, shape, fault_);
}

}  // namespace graphstep::openvinoformat

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/arrays/npz.h"
#include "executors/inputs/image_input.h"

namespace graphstep {

/// Many sets of inputs, read one at a time. For one thread at a time.
class SampleSet {
public:
    /// A folder with a file of tensors, a picture or a folder for each sample, or a .npz whose arrays are stacked on
    /// their first axis. Fails if it is neither, or holds no sample.
    SampleSet(std::string path, const ImageOptions& image);

    [[nodiscard]] std::size_t size() const { return size_; }
    /// A file's name, or "#12" for a row of a stack.
    [[nodiscard]] std::string name(std::size_t index) const;

    /// `shared` with the sample's inputs added. Fails if the sample cannot be read, or lacks an input that the first
    /// readable one has.
    [[nodiscard]] Feeds load(std::size_t index, const Model& model, const Feeds& shared);

private:
    void openStack();

    std::string path_;
    ImageOptions image_;
    std::size_t size_ = 0;
    std::vector<std::string> files_;
    std::optional<arrays::NpzReader> stack_;
    std::vector<arrays::NpyHeader> headers_;
    std::vector<std::string> expected_;
};

}  // namespace graphstep

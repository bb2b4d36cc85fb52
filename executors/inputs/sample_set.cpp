#include "executors/inputs/sample_set.h"

#include <algorithm>

#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/identify.h"
#include "executors/inputs/input_files.h"
#include "executors/inputs/input_names.h"

namespace graphstep {
namespace {

namespace fs = std::filesystem;

/// Sorts sample_2 before sample_10.
std::string withPaddedNumbers(const std::string& name) {
    constexpr std::size_t width = 20;
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
        const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
        key.append(digits > 0 ? width - std::min(digits, width) : 0, '0')
            .append(name, at, std::max<std::size_t>(digits, 1));
        at += std::max<std::size_t>(digits, 1);
    }
    return key + '\0' + name;
}

/// The only input that a picture can be meant for.
std::string pictureInput(const Model& model, const Feeds& shared) {
    std::vector<std::string> names;
    for (const ValueId id : model.graph.requiredInputs()) {
        const ValueInfo& input = model.graph.value(id);
        const std::size_t rank = input.type().dims ? input.type().dims->size() : 4;
        if ((rank == 3 || rank == 4) && !shared.values.contains(input.name())) {
            names.push_back(input.name());
        }
    }
    if (names.size() != 1) {
        fail(ErrorKind::InvalidInput, "it is a picture, and {} could take one. {}",
             names.empty() ? "no input" : "more than one input", inputList(model));
    }
    return names.front();
}

}  // namespace

SampleSet::SampleSet(std::string path, const ImageOptions& image) : path_(std::move(path)), image_(image) {
    std::error_code failure;
    if (!fs::is_directory(path_, failure)) {
        openStack();
        return;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(path_, failure)) {
        if (std::string name = entry.path().filename().string(); !name.starts_with('.') && name != "__MACOSX") {
            files_.push_back(std::move(name));
        }
    }
    if (files_.empty()) {
        fail(ErrorKind::InvalidInput, "{} holds no samples{}", path_, failure ? ": " + failure.message() : "");
    }
    std::ranges::sort(files_, {}, withPaddedNumbers);
    size_ = files_.size();
}

void SampleSet::openStack() {
    if (identify(path_).store != TensorStore::Npz) {
        fail(ErrorKind::InvalidInput,
             "{} is not a set of samples: give a folder of .npz files or pictures, or a .npz stacked on a new first "
             "axis",
             path_);
    }
    stack_.emplace(path_);
    const std::vector<std::string>& keys = stack_->keys();
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const arrays::NpyHeader& header = headers_.emplace_back(stack_->header(i));
        const std::int64_t rows = header.shape.empty() ? 0 : header.shape[0];
        if (rows <= 0 || (i > 0 && std::size_t(rows) != size_)) {
            fail(ErrorKind::InvalidInput, "{} is not stacked on a first axis: '{}' is {}{}", path_, keys[i],
                 describe(header.shape),
                 i > 0 ? text(", and '{}' has {}", keys[0], counted(std::int64_t(size_), "row")) : "");
        }
        if (header.isColumnMajor) {
            fail(ErrorKind::InvalidInput, "'{}' in {} is in Fortran order; save np.ascontiguousarray of it", keys[i],
                 path_);
        }
        size_ = rows;
    }
    constexpr std::size_t mostSamples = 10'000'000;
    if (size_ == 0 || size_ > mostSamples) {
        fail(ErrorKind::InvalidInput, "{} holds {}; a set has from 1 to {}", path_,
             counted(std::int64_t(size_), "sample"), groupedDigits(mostSamples));
    }
}

std::string SampleSet::name(std::size_t index) const {
    return stack_ ? text("#{}", index) : files_[index];
}

Feeds SampleSet::load(std::size_t index, const Model& model, const Feeds& shared) {
    Feeds feeds = shared;
    feeds.values.clear();
    if (stack_) {
        const WantedType wanted = typesIn(model.graph);
        std::vector<NamedValue> row;
        for (const std::string& key : stack_->keys()) {
            row.push_back({key, stack_->readRow(row.size(), headers_[row.size()], std::int64_t(index), wanted(key))});
        }
        feedArrays(feeds, model, std::move(row), path_);
    } else if (const std::string file = (fs::path(path_) / files_[index]).string(); isImageFile(file)) {
        feedImage(feeds, model, pictureInput(model, shared), file, image_);
    } else {
        feedAll(feeds, model, file);
    }
    if (feeds.values.empty()) {
        fail(ErrorKind::InvalidInput, "it holds no array");
    }
    // A generated value in its place would pass unseen.
    for (const std::string& input : expected_) {
        if (!feeds.values.contains(input)) {
            fail(ErrorKind::InvalidInput, "it lacks the input '{}', which the samples before it have", input);
        }
    }
    if (expected_.empty()) {
        std::ranges::copy_if(feedableNames(model), std::back_inserter(expected_),
                             [&](const std::string& input) { return feeds.values.contains(input); });
    }
    feeds.values.insert(shared.values.begin(), shared.values.end());
    return feeds;
}

}  // namespace graphstep

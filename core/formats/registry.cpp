#include "core/formats/registry.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/formats/burn/burn_dialect.h"
#include "core/formats/format.h"
#include "core/formats/hidet/hidet_dialect.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/openvino/openvino_dialect.h"
#include "core/formats/pytorch/pytorch_dialect.h"
#include "core/formats/tflite/tflite_dialect.h"
#include "core/formats/tosa/tosa_dialect.h"

namespace graphstep {
namespace {

constexpr const Dialect* registry[] = {
    &onnxformat::dialect,   &openvinoformat::dialect, &pytorchformat::dialect, &tosaformat::dialect,
    &tfliteformat::dialect, &hidetformat::dialect,    &burnformat::dialect,
};

}  // namespace

std::span<const Dialect* const> dialects() {
    return registry;
}

const std::vector<const Format*>& modelFormats() {
    static const std::vector<const Format*> formats = [] {
        std::vector<const Format*> all;
        for (const Dialect* dialect : registry) {
            all.insert(all.end(), dialect->formats.begin(), dialect->formats.end());
        }
        std::ranges::stable_partition(all, &Format::hasMagicNumber);
        return all;
    }();
    return formats;
}

std::vector<std::string> modelExtensions() {
    std::vector<std::string> extensions;
    for (const Dialect* dialect : registry) {
        for (const std::string_view extension : split(dialect->extensions, ' ')) {
            if (std::ranges::count(extensions, extension) == 0) {
                extensions.emplace_back(extension);
            }
        }
    }
    return extensions;
}

const Dialect& dialectOfFormat(std::string_view format) {
    const auto* found = std::ranges::find(registry, format.substr(0, format.find('-')), &Dialect::name);
    return found != std::end(registry) ? **found : onnxformat::dialect;
}

}  // namespace graphstep

#include "executors/inputs/image_input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"
#include "core/formats/arrays/image.h"
#include "core/formats/identify.h"
#include "core/tensor/convert.h"
#include "executors/inputs/input_names.h"

namespace graphstep {
namespace {

/// Resamples the first axis of f32[n, m, 3] and swaps it with the second, so two calls resize a picture. The filter is
/// a triangle that widens when shrinking, as Pillow's bilinear one does. `share` is the centred part that is kept.
Tensor resampleAndSwap(const Tensor& pixels, std::int64_t extent, double share) {
    const std::int64_t from = pixels.dim(0);
    const std::int64_t across = pixels.dim(1);
    const double scale = double(from) * share / double(extent);
    const double radius = std::max(scale, 1.0);
    Tensor result = Tensor::zeros(DType::F32, {across, extent, 3});
    const std::span<const float> source = pixels.data<float>();
    const std::span<float> target = result.mutableData<float>();
    for (std::int64_t i = 0; i < extent; ++i) {
        const double centre = double(from) * (1 - share) / 2 + (double(i) + 0.5) * scale;
        const auto weightOf = [&](std::int64_t j) {
            return std::max(0.0, 1 - std::abs(double(j) + 0.5 - centre) / radius);
        };
        const std::int64_t begin = std::max<std::int64_t>(0, std::int64_t(centre - radius));
        const std::int64_t end = std::min(from, std::int64_t(centre + radius) + 1);
        double total = 0;
        for (std::int64_t j = begin; j < end; ++j) {
            total += weightOf(j);
        }
        for (std::int64_t j = begin; j < end; ++j) {
            const auto weight = float(weightOf(j) / total);
            for (std::int64_t k = 0; k < across * 3; ++k) {
                target[(k / 3 * extent + i) * 3 + k % 3] += weight * source[j * across * 3 + k];
            }
        }
    }
    return result;
}

float normalized(float pixel, int colour, std::int64_t channel, const ImageOptions& options) {
    constexpr std::array means{0.485F, 0.456F, 0.406F};
    constexpr std::array deviations{0.229F, 0.224F, 0.225F};
    switch (options.normalization) {
        case ImageOptions::Normalization::OwnOfUnit:
            return (pixel / 255 - options.mean[channel]) / options.deviation[channel];
        case ImageOptions::Normalization::OwnOfPixels:
            return (pixel - options.mean[channel]) / options.deviation[channel];
        case ImageOptions::Normalization::Unit:
            return pixel / 255;
        case ImageOptions::Normalization::Signed:
            return pixel / 127.5F - 1;
        case ImageOptions::Normalization::ImageNet:
            return (pixel / 255 - means[colour]) / deviations[colour];
        default:
            return pixel;
    }
}

}  // namespace

bool isImageFile(const std::string& path) {
    std::error_code absent;
    return (path == "-" || std::filesystem::exists(path, absent)) && identify(path).kind == FileKind::Picture;
}

void feedImage(Feeds& feeds, const Model& model, const std::string& inputName, const std::string& path,
               const ImageOptions& options) {
    const ValueInfo& input = inputNamed(model, inputName);
    Shape shape = settledShape(input, feeds).value_or(Shape(4, -1));
    const auto isChannels = [](std::int64_t extent) { return extent == 1 || extent == 3; };
    const bool hasRank = shape.size() == 3 || shape.size() == 4;
    const bool isLast = options.layout == ImageOptions::Layout::Auto
                            ? hasRank && isChannels(shape.back()) && !isChannels(shape.end()[-3])
                            : options.layout == ImageOptions::Layout::Nhwc;
    if (!hasRank || (shape.end()[isLast ? -1 : -3] >= 0 && !isChannels(shape.end()[isLast ? -1 : -3]))) {
        fail(ErrorKind::InvalidInput, "the input '{}' is {}, and a picture needs rank 3 or 4 with 1 or 3 channels",
             inputName, describe(input.type()));
    }
    Tensor pixels;
    try {
        pixels = convert(parseFile(*InputFile::open(path), arrays::decodeImage), DType::F32);
    } catch (const Error& error) {
        throw error.within(path);
    }
    const auto settle = [&](int axis, std::int64_t own, bool keepsOwn) {
        return shape.end()[axis] = shape.end()[axis] <= 0 || keepsOwn ? own : shape.end()[axis];
    };
    const std::int64_t channels = settle(isLast ? -1 : -3, 3, false);
    const std::int64_t height = settle(isLast ? -3 : -2, pixels.dim(0), options.resize == ImageOptions::Resize::None);
    const std::int64_t width = settle(isLast ? -2 : -1, pixels.dim(1), options.resize == ImageOptions::Resize::None);
    shape[0] = std::max<std::int64_t>(shape[0], 1);
    const double excess = options.resize == ImageOptions::Resize::Crop
                              ? double(pixels.dim(0)) * double(width) / double(pixels.dim(1)) / double(height)
                              : 1;
    pixels = resampleAndSwap(resampleAndSwap(pixels, height, std::min(1.0, 1 / excess)), width, std::min(1.0, excess));

    const DType type = input.type().dtype == DType::Unknown ? DType::F32 : input.type().dtype;
    Tensor tensor = Tensor::uninitialized(DType::F32, shape);
    const std::span<float> elements = tensor.mutableData<float>();
    for (std::int64_t i = 0; i < tensor.size(); ++i) {
        const std::int64_t channel = (isLast ? i : i / (height * width)) % channels;
        const float* rgb = &pixels.data<float>()[(isLast ? i / channels : i) % (height * width) * 3];
        const int colour = int(options.bgr ? 2 - channel : channel);
        const float pixel = channels == 1 ? 0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2] : rgb[colour];
        elements[i] = isFloat(type) ? normalized(pixel, colour, channel, options)
                                    : std::round(pixel) - (type == DType::I8 ? 128.0F : 0.0F);
    }
    feeds.values[inputName] = convert(tensor, type);
}

}  // namespace graphstep

#include "executors/inputs/image_input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <vector>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"
#include "core/formats/arrays/image.h"
#include "core/formats/identify.h"
#include "core/tensor/convert.h"
#include "executors/inputs/input_names.h"

namespace graphstep {
namespace {

/// The pixels along one axis that make up one of the result.
struct Taps {
    std::int64_t first = 0;
    std::vector<float> weights;

    [[nodiscard]] std::int64_t end() const { return first + std::ssize(weights); }
};

/// A triangle that widens when shrinking, as Pillow's bilinear filter does. `share` is the centred part that is kept.
std::vector<Taps> filterFor(std::int64_t from, std::int64_t extent, double share) {
    const double scale = double(from) * share / double(extent);
    const double radius = std::max(scale, 1.0);
    std::vector<Taps> filter;
    for (std::int64_t i = 0; i < extent; ++i) {
        const double centre = double(from) * (1 - share) / 2 + (double(i) + 0.5) * scale;
        Taps& taps = filter.emplace_back(Taps{std::max<std::int64_t>(0, std::int64_t(centre - radius))});
        std::vector<double> weights;
        for (std::int64_t j = taps.first; j < std::min(from, std::int64_t(centre + radius) + 1); ++j) {
            weights.push_back(std::max(0.0, 1 - std::abs(double(j) + 0.5 - centre) / radius));
        }
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        std::ranges::for_each(weights, [&](double weight) { taps.weights.push_back(float(weight / total)); });
    }
    return filter;
}

/// Resizes a picture as its rows arrive, and holds only the result.
class Resizer : public arrays::RowSink {
public:
    /// An extent that is not positive is the picture's own.
    Resizer(std::int64_t height, std::int64_t width, bool crops) : height_(height), width_(width), crops_(crops) {}

    void begin(std::int64_t height, std::int64_t width) override {
        height_ = height_ > 0 ? height_ : height;
        width_ = width_ > 0 ? width_ : width;
        pixels_ = Tensor::zeros(DType::F32, {height_, width_, 3});
        const double excess = crops_ ? double(height) * double(width_) / double(width) / double(height_) : 1;
        down_ = filterFor(height, height_, std::min(1.0, 1 / excess));
        across_ = filterFor(width, width_, std::min(1.0, excess));
    }

    void add(std::span<const std::uint8_t> row) override {
        std::vector<float> resized;
        for (const Taps& taps : across_) {
            std::array<float, 3> sums{};
            for (std::int64_t x = taps.first; x < taps.end(); ++x) {
                for (int colour = 0; colour < 3; ++colour) {
                    sums[colour] += taps.weights[x - taps.first] * float(row[x * 3 + colour]);
                }
            }
            resized.insert(resized.end(), sums.begin(), sums.end());
        }
        const std::int64_t y = rows_++;
        const auto first = std::ranges::upper_bound(down_, y, {}, &Taps::end);
        for (auto taps = first; taps != down_.end() && taps->first <= y; ++taps) {
            const std::span<float> target =
                pixels_.mutableData<float>().subspan((taps - down_.begin()) * resized.size());
            for (std::size_t i = 0; i < resized.size(); ++i) {
                target[i] += taps->weights[y - taps->first] * resized[i];
            }
        }
    }

    /// f32[height, width, 3].
    [[nodiscard]] const Tensor& pixels() const { return pixels_; }

private:
    std::int64_t height_;
    std::int64_t width_;
    bool crops_;
    std::vector<Taps> down_;
    std::vector<Taps> across_;
    std::int64_t rows_ = 0;
    Tensor pixels_;
};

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
    std::int64_t& channels = shape.end()[isLast ? -1 : -3];
    std::int64_t& height = shape.end()[isLast ? -3 : -2];
    std::int64_t& width = shape.end()[isLast ? -2 : -1];
    const bool resizes = options.resize != ImageOptions::Resize::None;
    Tensor pixels;
    try {
        pixels = parseFile(*InputFile::open(path), [&](std::string_view bytes) {
            Resizer resizer(resizes ? height : 0, resizes ? width : 0, options.resize == ImageOptions::Resize::Crop);
            arrays::decodeImage(bytes, resizer);
            return resizer.pixels();
        });
    } catch (const Error& error) {
        throw error.within(path);
    }
    channels = channels > 0 ? channels : 3;
    height = pixels.dim(0);
    width = pixels.dim(1);
    shape[0] = std::max<std::int64_t>(shape[0], 1);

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

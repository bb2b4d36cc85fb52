#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "executors/inputs/feeds.h"

namespace graphstep {

struct ImageOptions {
    enum class Layout : std::uint8_t { Auto, Nchw, Nhwc };
    enum class Resize : std::uint8_t {
        Stretch,
        Crop,  ///< Keeps the proportions and takes the centre.
        None,
    };
    /// For float inputs; integer inputs get the pixels as they are.
    enum class Normalization : std::uint8_t {
        Unit,         ///< 0 to 1.
        None,         ///< 0 to 255.
        Signed,       ///< -1 to 1.
        ImageNet,     ///< 0 to 1, then less that data set's mean and over its deviation.
        OwnOfUnit,    ///< 0 to 1, then less `mean` and over `deviation`.
        OwnOfPixels,  ///< 0 to 255, then the same.
    };

    Layout layout = Layout::Auto;
    Resize resize = Resize::Stretch;
    Normalization normalization = Normalization::Unit;
    bool bgr = false;
    std::array<float, 3> mean{0, 0, 0};  ///< By the input's channels, as is `deviation`.
    std::array<float, 3> deviation{1, 1, 1};

    bool operator==(const ImageOptions&) const = default;
};

/// Whether the file is a PNG or a JPEG, by content.
[[nodiscard]] bool isImageFile(const std::string& path);

/// Feeds a picture to an input of one or three channels. A height or width that neither the model nor `feeds` fixes
/// is the picture's own; a fixed batch repeats it.
void feedImage(Feeds& feeds, const Model& model, const std::string& inputName, const std::string& path,
               const ImageOptions& options);

}  // namespace graphstep

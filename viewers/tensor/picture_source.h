#pragma once

#include <QImage>
#include <optional>

#include "viewers/tensor/tensor_analysis.h"

namespace graphstep {

enum class PictureKind { Heatmap, Tiles, Rgb };

/// A slice laid out as a canvas with one element in each cell. Safe to copy to another thread.
class PictureSource {
public:
    PictureSource() = default;
    PictureSource(TensorSlice slice, PictureKind kind, ValueRange range, QRgb nanColour, QRgb infColour);

    [[nodiscard]] std::int64_t width() const { return tilesAcross_ * (slice_.columns() + gap_) - gap_; }
    [[nodiscard]] std::int64_t height() const { return tilesDown_ * (slice_.rows() + gap_) - gap_; }
    [[nodiscard]] PictureKind kind() const { return kind_; }
    [[nodiscard]] const ValueRange& range() const { return range_; }

    /// The row-major position of the element in a cell; none between tiles and outside the canvas.
    [[nodiscard]] std::optional<std::int64_t> elementAt(std::int64_t x, std::int64_t y) const;
    /// Draws `cells` with a pixel for each block of `across` by `down`. A block shows its NaN or infinity if it has
    /// one, and else its value of largest magnitude, so that no outlier is lost. Honours a CancellationScope.
    [[nodiscard]] QImage render(const CellRange& cells, std::int64_t across, std::int64_t down) const;

    /// Blues from dark to light over [0, 1], against which the colours of NaN and infinity stand out.
    [[nodiscard]] static QRgb scale(double fraction);

private:
    [[nodiscard]] double valueOf(std::int64_t element) const;
    [[nodiscard]] QRgb colourOf(std::int64_t element, double value) const;

    TensorSlice slice_;
    PictureKind kind_ = PictureKind::Heatmap;
    ValueRange range_;
    QRgb nanColour_ = 0;
    QRgb infColour_ = 0;
    std::int64_t tiles_ = 1;
    std::int64_t tilesAcross_ = 1;
    std::int64_t tilesDown_ = 1;
    std::int64_t gap_ = 0;
    std::int64_t origin_ = 0;
    std::int64_t rowStride_ = 0;
    std::int64_t columnStride_ = 0;
    std::int64_t channelStride_ = 0;
};

}  // namespace graphstep

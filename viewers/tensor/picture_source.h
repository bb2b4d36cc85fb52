#pragma once

#include <QImage>
#include <QRectF>
#include <array>
#include <optional>
#include <vector>

#include "viewers/tensor/colour_scale.h"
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
    [[nodiscard]] const ColourScale& colourScale() const { return scale_; }
    [[nodiscard]] std::int64_t tiles() const { return tiles_; }
    [[nodiscard]] std::int64_t tilesAcross() const { return tilesAcross_; }
    /// In cells.
    [[nodiscard]] QRectF tileRect(std::int64_t tile) const;
    [[nodiscard]] bool hasOwnRanges() const { return planeRanges_.size() > 1; }
    [[nodiscard]] const QImage& backdrop() const { return backdrop_; }
    /// Whether whole numbers get a colour each, as the classes of a mask do.
    [[nodiscard]] bool showsClasses() const;

    /// The range of a plane takes in the same plane of `partner`, if that has the same shape.
    void setScale(const ColourScale& scale, Tensor partner = {});
    /// Lays a heatmap over a picture, which shows through where the values are low.
    void layOver(QImage backdrop);
    /// In rows that suit a view of this width over height.
    void arrangeTiles(double aspect);
    /// Call before render() if the scale is by plane. It passes over the elements, once.
    void findPlaneRanges();

    /// The row-major position of the element in a cell; none between tiles and outside the canvas.
    [[nodiscard]] std::optional<std::int64_t> elementAt(std::int64_t x, std::int64_t y) const;
    /// Draws `cells` with a pixel for each block of `across` by `down`. A block shows its NaN or infinity if it has
    /// one, and else its value of largest magnitude, so that no outlier is lost. Honours a CancellationScope.
    [[nodiscard]] QImage render(const CellRange& cells, std::int64_t across, std::int64_t down) const;

    /// For a range with zero in its middle: blue below, red above, and `neutral` between.
    void divergeFrom(QRgb neutral);
    /// The colour at a place in the range, from 0 to 1.
    [[nodiscard]] QRgb scale(double fraction) const;

private:
    [[nodiscard]] ValueRange rangeOfTile(const Tensor& tensor, std::int64_t tile) const;
    [[nodiscard]] double valueOf(std::int64_t element) const;
    [[nodiscard]] QRgb colourOf(std::int64_t element, double value) const;

    TensorSlice slice_;
    PictureKind kind_ = PictureKind::Heatmap;
    ValueRange range_;
    ColourScale scale_;
    Tensor partner_;
    std::vector<ValueRange> planeRanges_;  ///< By tile.
    bool diverges_ = false;
    QImage backdrop_;
    /// Blues from dark to light, against which the colours of NaN and infinity stand out.
    std::array<QRgb, 5> stops_{0x0b1433, 0x1d478f, 0x2a8cb5, 0x7fd0c8, 0xf1fbe4};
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

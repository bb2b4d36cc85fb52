#include "viewers/tensor/picture_source.h"

#include <QColor>
#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"

namespace graphstep {
namespace {

bool standsOutMore(double value, double than) {
    return !std::isnan(than) && (std::isnan(value) || std::abs(value) > std::abs(than));
}

}  // namespace

PictureSource::PictureSource(TensorSlice slice, PictureKind kind, ValueRange range, QRgb nanColour, QRgb infColour)
    : slice_(std::move(slice)), kind_(kind), range_(range), nanColour_(nanColour), infColour_(infColour) {
    if (slice_.columnAxis == TensorSlice::noAxis) {
        std::swap(slice_.rowAxis, slice_.columnAxis);
    }
    if (kind_ != PictureKind::Heatmap && slice_.channelAxis != TensorSlice::noAxis) {
        slice_.index[slice_.channelAxis] = 0;
    }
    if (kind_ == PictureKind::Tiles && slice_.tensor.size() > 0) {
        tiles_ = slice_.extent(slice_.channelAxis);
        gap_ = std::max<std::int64_t>(1, std::min(slice_.rows(), slice_.columns()) / 20);
        arrangeTiles(1.5);
    }
    origin_ = slice_.flat(0, 0);
    rowStride_ = slice_.stride(slice_.rowAxis);
    columnStride_ = slice_.stride(slice_.columnAxis);
    channelStride_ = slice_.extent(slice_.channelAxis) > 1 ? slice_.stride(slice_.channelAxis) : 0;
    if (kind_ == PictureKind::Rgb && slice_.extent(slice_.channelAxis) < 3) {
        channelStride_ = 0;
    }
}

void PictureSource::arrangeTiles(double aspect) {
    if (tiles_ <= 1) {
        return;
    }
    const auto rowsFor = [this](std::int64_t across) { return (tiles_ + across - 1) / across; };
    const auto cellSize = [&](std::int64_t across) {
        return std::min(aspect / double(across * (slice_.columns() + gap_)),
                        1 / double(rowsFor(across) * (slice_.rows() + gap_)));
    };
    const std::int64_t ideal =
        std::llround(std::sqrt(aspect * double(tiles_) * double(slice_.rows()) / double(slice_.columns())));
    tilesAcross_ = std::clamp<std::int64_t>(ideal, 1, tiles_);
    for (std::int64_t across = std::max<std::int64_t>(1, ideal - 3); across <= std::min(tiles_, ideal + 3); ++across) {
        tilesAcross_ = cellSize(across) > cellSize(tilesAcross_) ? across : tilesAcross_;
    }
    tilesDown_ = rowsFor(tilesAcross_);
}

QRectF PictureSource::tileRect(std::int64_t tile) const {
    const auto [down, across] = std::pair(tile / tilesAcross_, tile % tilesAcross_);
    return {double(across * (slice_.columns() + gap_)), double(down * (slice_.rows() + gap_)), double(slice_.columns()),
            double(slice_.rows())};
}

void PictureSource::setScale(const ColourScale& scale, Tensor partner) {
    scale_ = scale;
    partner_ = std::move(partner);
    range_ = scale.span == ColourScale::Span::Chosen ? scale.chosen : range_;
}

void PictureSource::divergeFrom(QRgb neutral) {
    stops_ = {0x1d478f, 0x4f9bd9, neutral, 0xe8704f, 0xa81c1c};
    diverges_ = true;
}

void PictureSource::layOver(QImage backdrop) {
    backdrop_ = std::move(backdrop);
    stops_ = {0x1d2a8f, 0x2a8cd5, 0x3fd08a, 0xf5e03c, 0xf0431e};
}

bool PictureSource::showsClasses() const {
    constexpr double mostClasses = 200;
    const DType type = slice_.tensor.dtype();
    return !backdrop_.isNull() && (isInteger(type) || type == DType::Bool) && range_.low >= 0 &&
           range_.high <= mostClasses;
}

ValueRange PictureSource::rangeOfTile(const Tensor& tensor, std::int64_t tile) const {
    ValueRange range{HUGE_VAL, -HUGE_VAL};
    for (std::int64_t row = 0; row < slice_.rows(); ++row) {
        throwIfCancelled();
        for (std::int64_t column = 0; column < slice_.columns(); ++column) {
            const double value =
                realAt(tensor, origin_ + tile * channelStride_ + row * rowStride_ + column * columnStride_);
            range = std::isfinite(value) ? range.with({value, value}) : range;
        }
    }
    return range;
}

void PictureSource::findPlaneRanges() {
    if (scale_.span != ColourScale::Span::Plane || kind_ == PictureKind::Rgb || !planeRanges_.empty()) {
        return;
    }
    const bool hasPartner =
        partner_.size() > 0 && partner_.shape() == slice_.tensor.shape() && partner_.dtype() != DType::String;
    for (std::int64_t tile = 0; tile < tiles_; ++tile) {
        ValueRange range = rangeOfTile(slice_.tensor, tile);
        range = hasPartner ? range.with(rangeOfTile(partner_, tile)) : range;
        range = diverges_ ? range.with({-range.high, -range.low}) : range;
        planeRanges_.push_back(range.low <= range.high ? range : ValueRange());
    }
    range_ = planeRanges_.front();
}

std::optional<std::int64_t> PictureSource::elementAt(std::int64_t x, std::int64_t y) const {
    if (x < 0 || y < 0 || x >= width() || y >= height()) {
        return {};
    }
    if (kind_ != PictureKind::Tiles) {
        return origin_ + y * rowStride_ + x * columnStride_;
    }
    const auto across = std::div(x, slice_.columns() + gap_);
    const auto down = std::div(y, slice_.rows() + gap_);
    const std::int64_t tile = down.quot * tilesAcross_ + across.quot;
    if (across.rem >= slice_.columns() || down.rem >= slice_.rows() || tile >= tiles_) {
        return {};
    }
    return origin_ + tile * channelStride_ + down.rem * rowStride_ + across.rem * columnStride_;
}

double PictureSource::valueOf(std::int64_t element) const {
    const auto read = [this](std::int64_t index) {
        return slice_.tensor.dtype() == DType::F32 ? reinterpret_cast<const float*>(slice_.tensor.bytes())[index]
                                                   : realAt(slice_.tensor, index);
    };
    double value = read(element);
    for (int component = 1; kind_ == PictureKind::Rgb && component < 3; ++component) {
        const double other = read(element + component * channelStride_);
        value = standsOutMore(other, value) ? other : value;
    }
    return value;
}

QRgb PictureSource::colourOf(std::int64_t element, double value) const {
    if (!std::isfinite(value)) {
        return std::isnan(value) ? nanColour_ : infColour_;
    }
    if (showsClasses()) {
        // The golden angle keeps neighbouring classes apart. Class 0 is the background.
        return value == 0 ? 0 : QColor::fromHsv(int(std::fmod(std::abs(value) * 137.5, 360)), 230, 255, 150).rgba();
    }
    if (kind_ != PictureKind::Rgb) {
        const ValueRange& range = hasOwnRanges() ? planeRanges_[element / channelStride_ % tiles_] : range_;
        const double fraction = scale_.fraction(range, value);
        const QRgb colour = scale(fraction);
        return backdrop_.isNull() ? colour
                                  : qRgba(qRed(colour), qGreen(colour), qBlue(colour), int(20 + 160 * fraction));
    }
    const auto level = [&](int component) {
        return qRound(255 * scale_.fraction(range_, realAt(slice_.tensor, element + component * channelStride_)));
    };
    return qRgb(level(0), level(1), level(2));
}

QImage PictureSource::render(const CellRange& cells, std::int64_t across, std::int64_t down) const {
    QImage image(int((cells.right - cells.left) / across + 1), int((cells.bottom - cells.top) / down + 1),
                 QImage::Format_ARGB32);
    for (int row = 0; row < image.height(); ++row) {
        auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(row));
        for (int column = 0; column < image.width(); ++column) {
            throwIfCancelled();
            std::optional<std::int64_t> chosen;
            double chosenValue = 0;
            const std::int64_t top = cells.top + row * down;
            const std::int64_t left = cells.left + column * across;
            for (std::int64_t y = top; y < top + down; ++y) {
                for (std::int64_t x = left; x < left + across; ++x) {
                    const std::optional<std::int64_t> element = elementAt(x, y);
                    const double value = element ? valueOf(*element) : 0;
                    if (element && (!chosen || standsOutMore(value, chosenValue))) {
                        chosen = element;
                        chosenValue = value;
                    }
                }
            }
            pixels[column] = chosen ? colourOf(*chosen, chosenValue) : 0;
        }
    }
    return image;
}

QRgb PictureSource::scale(double fraction) const {
    const double position = fraction * (stops_.size() - 1);
    const std::size_t lower = std::min(std::size_t(position), stops_.size() - 2);
    const auto mix = [&](int (*part)(QRgb)) {
        return qRound(
            std::lerp(double(part(stops_[lower])), double(part(stops_[lower + 1])), position - double(lower)));
    };
    return qRgb(mix(qRed), mix(qGreen), mix(qBlue));
}

}  // namespace graphstep

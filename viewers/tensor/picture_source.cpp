#include "viewers/tensor/picture_source.h"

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
        const double across = std::sqrt(1.5 * double(tiles_) * double(slice_.rows()) / double(slice_.columns()));
        tilesAcross_ = std::clamp<std::int64_t>(std::llround(across), 1, tiles_);
        tilesDown_ = (tiles_ + tilesAcross_ - 1) / tilesAcross_;
        tilesAcross_ = (tiles_ + tilesDown_ - 1) / tilesDown_;
    }
    origin_ = slice_.flat(0, 0);
    rowStride_ = slice_.stride(slice_.rowAxis);
    columnStride_ = slice_.stride(slice_.columnAxis);
    channelStride_ = slice_.extent(slice_.channelAxis) > 1 ? slice_.stride(slice_.channelAxis) : 0;
    if (kind_ == PictureKind::Rgb && slice_.extent(slice_.channelAxis) < 3) {
        channelStride_ = 0;
    }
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
    if (kind_ != PictureKind::Rgb) {
        return scale(range_.fraction(value));
    }
    const auto level = [&](int component) {
        return qRound(255 * range_.fraction(realAt(slice_.tensor, element + component * channelStride_)));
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

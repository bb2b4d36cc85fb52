#include "app/cli/tensor_text.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "core/tensor/element_parsing.h"

namespace graphstep::cli {
namespace {

using Indices = std::vector<std::int64_t>;

/// The entries taken along each axis, and the shape that they make.
struct Selection {
    std::vector<Indices> axes;
    Shape shape;

    void forEach(const Shape& whole, const std::function<void(std::int64_t)>& visit, std::size_t axis = 0,
                 std::int64_t flat = 0) const {
        if (axis == axes.size()) {
            visit(flat);
            return;
        }
        for (const std::int64_t index : axes[axis]) {
            forEach(whole, visit, axis + 1, flat * whole[axis] + index);
        }
    }
};

std::int64_t integerOf(std::string_view word) {
    const std::optional<std::int64_t> number = parseInteger(word);
    if (!number) {
        fail(ErrorKind::InvalidInput, "'{}' is not an index; write such as [0, -1, 2:8, ...]", word);
    }
    return std::clamp<std::int64_t>(*number, -(std::int64_t{1} << 60), std::int64_t{1} << 60);
}

Indices rangeOf(std::string_view range, std::int64_t extent) {
    std::vector<std::string_view> bounds = split(range, ':');
    const std::int64_t step = bounds.size() > 2 && !bounds[2].empty() ? integerOf(bounds[2]) : 1;
    if (bounds.size() > 3 || step == 0) {
        fail(ErrorKind::InvalidInput, "'{}' is not a range; write start:stop or start:stop:step", range);
    }
    const std::int64_t low = step > 0 ? 0 : -1;
    const std::int64_t high = extent + low;
    const auto bound = [&](std::string_view word, std::int64_t fallback) {
        return word.empty() ? fallback : std::clamp(integerOf(word) + (integerOf(word) < 0 ? extent : 0), low, high);
    };
    Indices indices;
    const std::int64_t stop = bound(bounds[1], step > 0 ? high : low);
    for (std::int64_t i = bound(bounds[0], step > 0 ? low : high); step > 0 ? i < stop : i > stop; i += step) {
        indices.push_back(i);
    }
    return indices;
}

Selection select(const Tensor& tensor, std::string_view subscript) {
    std::vector<std::string_view> parts = split(subscript, ',');
    auto gap = std::ranges::find(parts, "...");
    gap = gap != parts.end() ? parts.erase(gap) : gap;
    if (std::ssize(parts) > tensor.rank()) {
        fail(ErrorKind::InvalidInput, "{} indices are too many for {}", parts.size(), describe(tensor));
    }
    parts.insert(gap, tensor.rank() - parts.size(), ":");
    Selection selection;
    for (const std::string_view part : parts) {
        const std::int64_t extent = tensor.dim(std::ssize(selection.axes));
        if (part.find(':') != std::string_view::npos) {
            selection.shape.push_back(std::ssize(selection.axes.emplace_back(rangeOf(part, extent))));
        } else if (const std::int64_t index = integerOf(part); index >= -extent && index < extent) {
            selection.axes.push_back({index < 0 ? index + extent : index});
        } else {
            fail(ErrorKind::InvalidInput, "index {} is outside [{}, {}] for axis {} of {}", index, -extent, extent - 1,
                 selection.axes.size(), describe(tensor));
        }
    }
    return selection;
}

}  // namespace

Tensor subscripted(const Tensor& tensor, std::string_view subscript) {
    const Selection selection = select(tensor, subscript);
    const std::size_t width = elementSize(tensor.dtype());
    Tensor result = Tensor::uninitialized(tensor.dtype(), selection.shape);
    std::byte* next = result.mutableBytes();
    selection.forEach(tensor.shape(),
                      [&](std::int64_t flat) { next = std::copy_n(tensor.bytes() + flat * width, width, next); });
    return result;
}

Tensor withElements(const Tensor& tensor, std::string_view subscript, std::string_view number) {
    const Tensor element = parseElement(tensor.dtype(), number);
    Tensor result = Tensor::fromBytes(tensor.dtype(), tensor.shape(), {tensor.bytes(), std::size_t(tensor.byteSize())});
    select(tensor, subscript).forEach(tensor.shape(), [&](std::int64_t flat) {
        std::copy_n(element.bytes(), element.byteSize(), result.mutableBytes() + flat * element.byteSize());
    });
    return result;
}

std::vector<std::string> gridOf(const Tensor& tensor) {
    constexpr std::int64_t mostShownWhole = 256;
    constexpr std::size_t mostRows = 64;
    if (tensor.size() == 0) {
        return {};
    }
    const Shape shape = tensor.rank() == 0 ? Shape{1} : tensor.shape();
    Selection shown;
    for (const std::int64_t extent : shape) {
        const std::int64_t edge = shown.axes.size() + 2 >= shape.size() ? 3 : 1;
        Indices& indices =
            shown.axes.emplace_back(tensor.size() > mostShownWhole ? std::min(extent, 2 * edge) : extent);
        std::iota(indices.begin(), indices.end(), 0);
        std::for_each(indices.begin() + std::ssize(indices) / 2, indices.end(),
                      [&](std::int64_t& i) { i += extent - std::ssize(indices); });
    }
    Indices cells;
    std::size_t width = 0;
    shown.forEach(shape, [&](std::int64_t flat) {
        if (cells.size() < mostRows * shown.axes.back().size() || tensor.size() <= mostShownWhole) {
            cells.push_back(flat);
            width = std::max(width, elementText(tensor, flat).size());
        }
    });
    const std::size_t labelWidth = describe(unravel(tensor.size() - 1, shape)).size();
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const bool isAfterGap = i > 0 && cells[i] != cells[i - 1] + 1;
        const std::size_t column = i % shown.axes.back().size();
        if (column == 0 && isAfterGap) {
            lines.emplace_back("  ...");
        }
        if (column % 8 == 0) {
            lines.push_back(text("  {:<{}}", describe(unravel(cells[i], tensor.shape())), labelWidth));
        }
        lines.back() +=
            text("{}  {:>{}}", isAfterGap && column > 0 ? "  ..." : "", elementText(tensor, cells[i]), width);
    }
    if (cells.back() != tensor.size() - 1) {
        lines.emplace_back("  ...");
    }
    return lines;
}

}  // namespace graphstep::cli

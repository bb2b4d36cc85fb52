#include "executors/kernels/regions.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

/// Joins what `pool(image, box)` gives for each box and its own image.
Tensor boxByBox(const Tensor& data, const Tensor& boxes, const Shape& images, const RoiOptions& options,
                const std::function<Tensor(const Tensor&, const Tensor&)>& pool) {
    requireRank(data, 4, "the data");
    requireShape(boxes, {std::ssize(images), 4}, "the boxes");
    requireInRange(options.height, 1, largestParameter, "the output height");
    requireInRange(options.width, 1, largestParameter, "the output width");
    requireAllocatable(DType::F64,
                       {std::ssize(images), std::max<std::int64_t>(data.dim(1), 2), options.height, options.width});
    std::vector<Tensor> parts{Tensor::zeros(data.dtype(), {0, data.dim(1), options.height, options.width})};
    for (std::int64_t i = 0; i < std::ssize(images); ++i) {
        const std::int64_t image = requireInRange(images[i], 0, data.dim(0) - 1, "a box's batch index");
        parts.push_back(pool(slice(data, {{0, image, image + 1}}), slice(boxes, {{0, i, i + 1}})));
    }
    return concat(parts, 0);
}

}  // namespace

Tensor roiLargestSample(const Tensor& data, const Tensor& boxes, const Shape& images, const RoiOptions& options) {
    return boxByBox(data, boxes, images, options, [&](const Tensor& image, const Tensor& box) {
        const auto samples = [&](std::int64_t axis, std::int64_t bins) {
            const double length =
                (elementAs<double>(box, axis + 2) - elementAs<double>(box, axis)) * options.spatialScale;
            const std::int64_t count = options.samples > 0
                                           ? options.samples
                                           : toExtent(std::max(std::ceil(length / double(bins)), 1.0), "a bin's size");
            return requireInRange(count, 1, 4096, "the number of samples along a bin");
        };
        const Shape bin{samples(1, options.height), samples(0, options.width)};
        const Tensor all =
            roiAlign(image, box, {0},
                     {options.height * bin[0], options.width * bin[1], options.spatialScale, 1, options.halfPixel});
        return unary(Unary::Relu, maxPool(all, {.kernel = bin, .strides = bin}));
    });
}

Tensor cropAndResize(const Tensor& data, const Tensor& boxes, const Shape& images, const RoiOptions& options) {
    return boxByBox(data, boxes, images, options, [&](const Tensor& image, const Tensor& box) {
        const std::vector<double> corners = toVector<double>(box);
        const auto along = [&](int axis, std::int64_t i, std::int64_t count) {
            const double at =
                std::lerp(corners[axis], corners[axis + 2], count > 1 ? double(i) / double(count - 1) : 0.5);
            return 2 * at - 1;
        };
        std::vector<double> grid;
        std::vector<std::uint8_t> isInside;
        for (std::int64_t i = 0; i < options.height * options.width; ++i) {
            const double x = along(0, i % options.width, options.width);
            const double y = along(1, i / options.width, options.height);
            grid.insert(grid.end(), {x, y});
            isInside.push_back(std::abs(x) > 1 || std::abs(y) > 1 ? 0 : 1);
        }
        return select(
            Tensor::of({options.height, options.width}, isInside).reinterpreted(DType::Bool),
            gridSample(image, Tensor::of({1, options.height, options.width, 2}, grid), {.alignCorners = true}),
            scalarLike(image, 0));
    });
}

Deformation confinedToImage(const Deformation& deformation, const WindowAxes& axes) {
    const Shape kernel = extentsOf(axes, &WindowAxis::kernel);
    const Shape output = extentsOf(axes, &WindowAxis::output);
    const std::int64_t rank = std::ssize(axes);
    const std::int64_t windows = elementCount(output);
    const Shape maskShape = joined({deformation.mask.dim(0), deformation.mask.dim(1)}, output);
    requireShape(deformation.mask, maskShape, "the mask");
    requireShape(deformation.offsets, joined({maskShape[0], checkedMultiply(maskShape[1], rank)}, output),
                 "the offsets");
    std::vector<double> offsets = toVector<double>(deformation.offsets);
    std::vector<double> mask = toVector<double>(deformation.mask);
    for (std::int64_t plane = 0; plane * windows < std::ssize(mask); ++plane) {
        const Shape tap = unravel(plane % elementCount(kernel), kernel);
        Shape position(rank);
        for (std::int64_t i = 0; i < windows; ++i, advance(position, output)) {
            for (std::int64_t axis = 0; axis < rank; ++axis) {
                double& offset = offsets[(plane * rank + axis) * windows + i];
                const auto source = double(axes[axis].source(position[axis], tap[axis]));
                const auto extent = double(axes[axis].input);
                if (source + offset < 0 || source + offset >= extent) {
                    mask[plane * windows + i] = 0;
                }
                offset = std::min(offset, extent - 1 - source);
            }
        }
    }
    return {Tensor::of(deformation.offsets.shape(), offsets), Tensor::of(maskShape, mask)};
}

}  // namespace graphstep::kernels

#include "executors/kernels/priors.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

std::vector<float> floats(const OpCall& op, std::string_view name) {
    const auto numbers = op.attribute<std::vector<double>>(name, {});
    return {numbers.begin(), numbers.end()};
}

/// With steps that spread the cells over the image.
PriorGrid gridOf(const OpCall& op) {
    const Shape cells = op.integers(0);
    const Shape image = op.integers(1);
    requireLength(cells.size(), 2, "the grid's size");
    requireLength(image.size(), 2, "the image's size");
    const auto height = float(image[0]);
    const auto width = float(image[1]);
    return {cells[0],
            cells[1],
            height,
            width,
            height / float(cells[0]),
            width / float(cells[1]),
            float(op.attribute<double>("offset", 0))};
}

/// Row 0 holds the boxes, and row 1 their variances.
Values withVariances(const OpCall& op, const Tensor& boxes, bool clipsByDefault) {
    const std::vector<float> variance = floats(op, "variance");
    const Tensor variances =
        broadcastTo(variance.empty() ? Tensor::scalar(0.1F) : Tensor::vector(variance), boxes.shape());
    return {stack({op.attribute<bool>("clip", clipsByDefault) ? clamp(boxes, 0.0, 1.0) : boxes, variances}, 0)
                .reshaped({2, boxes.size()})};
}

/// 1 comes first, and none comes twice.
std::vector<float> aspectRatios(const OpCall& op) {
    std::vector<float> ratios{1};
    for (const float ratio : floats(op, "aspect_ratio")) {
        if (std::ranges::none_of(ratios, [&](float known) { return std::abs(known - ratio) < 1e-6F; })) {
            ratios.push_back(ratio);
            if (op.attribute<bool>("flip", false)) {
                ratios.push_back(1 / ratio);
            }
        }
    }
    return ratios;
}

Prior stretched(float size, float ratio) {
    return {size * std::sqrt(ratio), size / std::sqrt(ratio)};
}

/// Each fixed size is repeated density * density times within a cell, at whole pixels.
std::vector<Prior> densePriors(const OpCall& op) {
    const std::vector<float> sizes = floats(op, "fixed_size");
    const std::vector<float> densities = floats(op, "density");
    const std::vector<float> fixedRatios = floats(op, "fixed_ratio");
    std::vector<Prior> priors;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        requireLength(densities.size(), std::ssize(sizes), "density");
        const std::int64_t density = requireInRange(toExtent(densities[i], "a density"), 1, 64, "a density");
        const float spacing = std::trunc(sizes[i] / float(density));
        const auto shift = [&](std::int64_t k) { return (float(k) + 0.5F) * spacing - std::trunc(sizes[i] / 2); };
        const auto ratios = fixedRatios.empty() ? aspectRatios(op) : fixedRatios;
        for (const float ratio : ratios) {
            const Prior size = stretched(sizes[i], ratio);
            requireInRange(std::ssize(priors), 0, 1 << 20, "the number of boxes in a cell");
            for (std::int64_t k = 0; k < density * density; ++k) {
                priors.push_back({size.width, size.height, shift(k % density), shift(k / density), true});
            }
        }
    }
    return priors;
}

/// Without scale_all_sizes (MXNet), sizes and the step are shares of the image's height, and only the first size
/// gets the other aspect ratios, after all the squares.
Values priorBox(const OpCall& op) {
    PriorGrid grid = gridOf(op);
    const bool scalesAll = op.attribute<bool>("scale_all_sizes", true);
    const float unit = scalesAll ? 1 : grid.imageHeight;
    if (const auto step = float(op.attribute<double>("step", 0)); step == 0) {
        grid.offset = 0.5F;
    } else {
        grid.stepX = grid.stepY = !scalesAll && step == -1 ? grid.stepY : step * unit;
    }
    const std::vector<float> smallest = floats(op, "min_size");
    const std::vector<float> largest = floats(op, "max_size");
    const std::vector<float> ratios = aspectRatios(op);
    std::vector<Prior> priors = densePriors(op);
    for (std::size_t i = 0; i < smallest.size(); ++i) {
        requireInRange(std::ssize(priors), 0, 1 << 20, "the number of boxes in a cell");
        priors.push_back(stretched(smallest[i] * unit, 1));
        const std::ptrdiff_t afterSquare = std::ssize(priors);
        for (std::size_t k = 1; k < ratios.size() && (scalesAll || i + 1 == smallest.size()); ++k) {
            priors.push_back(stretched(smallest[scalesAll ? i : 0] * unit, ratios[k]));
        }
        if (i < largest.size() && scalesAll) {
            priors.insert(
                op.attribute<bool>("min_max_aspect_ratios_order", true) ? priors.begin() + afterSquare : priors.end(),
                stretched(std::sqrt(smallest[i] * largest[i]), 1));
        }
    }
    return withVariances(op, placePriors(grid, priors), false);
}

Values priorBoxClustered(const OpCall& op) {
    PriorGrid grid = gridOf(op);
    const auto step = [&](std::string_view name) {
        const auto own = op.attribute<double>(name, 0);
        return float(own != 0 ? own : op.attribute<double>("step", 0));
    };
    if (step("step_w") != 0 || step("step_h") != 0) {
        grid.stepX = step("step_w");
        grid.stepY = step("step_h");
    }
    const std::vector<float> widths = floats(op, "width");
    const std::vector<float> heights = floats(op, "height");
    requireLength(heights.size(), std::ssize(widths), "height");
    std::vector<Prior> priors(widths.size());
    for (std::size_t i = 0; i < widths.size(); ++i) {
        priors[i] = {widths[i], heights[i]};
    }
    return withVariances(op, placePriors(grid, priors), true);
}

// The Model Optimizer copies more of Caffe's fields than OpenVINO reads. Those are the harmless ones.
constexpr OpEntry table[] = {
    {.name = "PriorBox",
     .run = priorBox,
     .reads = {2,
               "aspect_ratio clip density fixed_ratio fixed_size flip max_size min_max_aspect_ratios_order min_size "
               "offset scale_all_sizes step variance",
               "img_h img_size img_w step_h step_w"}},
    {.name = "PriorBoxClustered",
     .run = priorBoxClustered,
     .reads = {2, "clip height offset step step_h step_w variance width", "flip img_h img_size img_w"}},
};

}  // namespace

OpFamily priorOps() {
    return table;
}

}  // namespace graphstep::openvinoops

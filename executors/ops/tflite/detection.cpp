#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/formats/tflite/tflite_dialect.h"
#include "executors/kernels/box_selection.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/sorting.h"
#include "executors/kernels/support.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;
using Box = std::array<float, 4>;

/// Its results are filled up with zeros to the most that were asked for.
Values suppress(const OpCall& op) {
    requireRank(floatInput(op, 1), 1, "the scores");
    requireShape(floatInput(op, 0), {op.input(1).size(), 4}, "the boxes");
    const auto corners = toVector<float>(op.input(0));
    const auto scores = toVector<float>(op.input(1));
    const auto threshold = op.scalarInput<float>(3);
    // A box also goes if its overlap is just the threshold.
    const OverlapOptions options{
        .threshold = std::nextafter(threshold, -1.0F),
        .most = requireInRange(op.scalarInput<std::int64_t>(2), 0, largestParameter, "the most boxes"),
        .softSigma = op.scalarInput<float>(5, 0),
        .lowestScore = op.scalarInput<float>(4)};
    if (options.softSigma > 0 && threshold < 1) {
        fail(ErrorKind::Unsupported, "soft suppression is supported with an overlap threshold of 1; found {}",
             threshold);
    }
    Detections candidates;
    for (std::int64_t i = 0; i < std::ssize(scores); ++i) {
        const auto [top, bottom] = std::minmax(corners[4 * i], corners[4 * i + 2]);
        const auto [left, right] = std::minmax(corners[4 * i + 1], corners[4 * i + 3]);
        if (scores[i] > options.lowestScore) {
            candidates.push_back({scores[i], 0, 0, i, {top, left, bottom, right}});
        }
    }
    const Detections kept = withoutOverlaps(std::move(candidates), options);
    Tensor indices = Tensor::zeros(DType::I32, {options.most});
    Tensor keptScores = Tensor::zeros(DType::F32, {options.most});
    std::ranges::transform(kept, indices.mutableData<std::int32_t>().begin(), &Detection::index);
    std::ranges::transform(kept, keptScores.mutableData<float>().begin(), &Detection::score);
    const Tensor count = Tensor::scalar(std::int32_t(kept.size()));
    return op.hasInput(5) ? Values{indices, keptScores, count} : Values{indices, count};
}

/// Offsets and anchors are both a centre (y, x) and a size (height, width). Further offsets are key points.
std::vector<Box> decodedBoxes(const OpCall& op) {
    const Tensor offsets = realInput(op, 0);
    requireRank(offsets, 3, "the boxes");
    requireInRange(offsets.dim(0), 1, 1, "the batch");
    const std::int64_t width = requireInRange(offsets.dim(2), 4, largestParameter, "the numbers for a box");
    const Tensor anchors = realInput(op, 2);
    requireShape(anchors, {offsets.dim(1), 4}, "the anchors");
    const auto scale = [&](std::string_view attribute) { return double(float(op.attribute<double>(attribute))); };
    const double scales[] = {scale("y_scale"), scale("x_scale"), scale("h_scale"), scale("w_scale")};
    std::vector<Box> boxes(offsets.dim(1));
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        const auto offset = offsets.data<float>().subspan(i * width);
        const auto anchor = anchors.data<float>().subspan(i * 4);
        for (const std::size_t axis : {0, 1}) {
            const auto centre = float(offset[axis] / scales[axis] * anchor[axis + 2] + anchor[axis]);
            const auto half = float(0.5 * std::exp(offset[axis + 2] / scales[axis + 2]) * anchor[axis + 2]);
            boxes[i][axis] = centre - half;
            boxes[i][axis + 2] = centre + half;
        }
    }
    return boxes;
}

/// The boxes that survive by one column of `scores`, [boxes, columns].
Detections survivors(const OpCall& op, const std::vector<Box>& boxes, const Tensor& scores, std::int64_t column,
                     std::int64_t most) {
    const auto least = float(op.attribute<double>("nms_score_threshold"));
    Detections candidates;
    for (std::int64_t i = 0; i < std::ssize(boxes); ++i) {
        if (const float score = scores.data<float>()[i * scores.dim(1) + column]; score >= least) {
            candidates.push_back({score, 0, column, i, boxes[i]});
        }
    }
    return withoutOverlaps(std::move(candidates), {float(op.attribute<double>("nms_iou_threshold")), most});
}

/// The head of an SSD. It gives boxes, classes, scores and their count.
Values postProcess(const OpCall& op) {
    const auto count = [&](std::string_view attribute, std::int64_t fallback) {
        return requireInRange(op.attribute<std::int64_t>(attribute, fallback), 1, largestParameter, attribute);
    };
    const std::vector<Box> boxes = decodedBoxes(op);
    const std::int64_t classes = count("num_classes", 0);
    const std::int64_t most = count("max_detections", 0);
    const std::int64_t labels = count("max_classes_per_detection", 0);
    const Tensor given = realInput(op, 1);
    const std::int64_t columns = requireInRange(given.dim(-1), classes, classes + 1, "the scores for a box");
    requireShape(given, {1, std::ssize(boxes), columns}, "the scores");
    // A further first column is the background's.
    const Tensor scores = slice(given.reshaped({std::ssize(boxes), columns}), {{1, columns - classes, columns}});

    Tensor keptBoxes = Tensor::zeros(DType::F32, {1, most * labels, 4});
    Tensor keptClasses = Tensor::zeros(DType::F32, {1, most * labels});
    Tensor keptScores = Tensor::zeros(DType::F32, {1, most * labels});
    const auto put = [&](std::int64_t at, const Box& box, std::int64_t label, float score) {
        std::ranges::copy(box, keptBoxes.mutableData<float>().begin() + 4 * at);
        keptClasses.mutableData<float>()[at] = float(label);
        keptScores.mutableData<float>()[at] = score;
    };
    Detections kept;
    if (op.attribute<bool>("use_regular_nms", false)) {
        for (std::int64_t label = 0; label < classes; ++label) {
            std::ranges::copy(survivors(op, boxes, scores, label, count("detections_per_class", 100)),
                              std::back_inserter(kept));
            keepBest(kept, most);
        }
        for (std::int64_t i = 0; i < std::ssize(kept); ++i) {
            put(i, kept[i].box, kept[i].label, kept[i].score);
        }
    } else {
        const std::int64_t each = std::min(labels, classes);
        const Ranked best = topK(scores, {.count = each});
        kept = survivors(op, boxes, best.values, 0, most);
        for (std::int64_t i = 0; i < std::ssize(kept); ++i) {
            for (std::int64_t rank = 0; rank < each; ++rank) {
                const std::int64_t at = kept[i].index * each + rank;
                put(i * labels + rank, kept[i].box, best.indices.data<std::int64_t>()[at],
                    best.values.data<float>()[at]);
            }
        }
    }
    return {keptBoxes, keptClasses, keptScores, Tensor::vector<float>({float(kept.size())})};
}

constexpr OpEntry table[] = {
    row<suppress>("NON_MAX_SUPPRESSION_V4", {5}),
    row<suppress>("NON_MAX_SUPPRESSION_V5", {6}),
    // Its results are floats whatever the file declares. Options that start with "_" were for the converter.
    {.domain = tfliteformat::customDomain,
     .name = "TFLite_Detection_PostProcess",
     .run = postProcess,
     .reads = {3,
               "max_detections max_classes_per_detection detections_per_class use_regular_nms num_classes "
               "nms_score_threshold nms_iou_threshold y_scale x_scale h_scale w_scale",
               "_*"}},
};

}  // namespace

OpFamily detectionOps() {
    return table;
}

}  // namespace graphstep::tfliteops

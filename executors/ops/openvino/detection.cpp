#include <map>

#include "executors/kernels/box_selection.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/priors.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

std::array<float, 4> boxAt(const Tensor& boxes, std::int64_t position) {
    const std::span<const float> box = boxes.data<float>().subspan(4 * position, 4);
    return {box[0], box[1], box[2], box[3]};
}

void append(Detections& all, const Detections& more) {
    all.insert(all.end(), more.begin(), more.end());
}

/// F32 [images, priors, 1 or classes, 4]. Inputs 3 and 4 are a first stage that refines the priors.
Tensor decodedBoxes(const OpCall& op) {
    const Tensor given = convert(op.input(2), DType::F32);
    const bool isNormalized = op.attribute<bool>("normalized", false);
    const bool hasVariances = !op.attribute<bool>("variance_encoded_in_target", false);
    requireRank(given, 3, "the priors");
    const std::int64_t numbers = isNormalized ? 4 : 5;  // In pixels, each starts with its image's number.
    const std::int64_t count = exactQuotient(given.dim(2), numbers, "the priors' length");
    Tensor boxes = slice(sliceAt(given, 1, 0).reshaped({given.dim(0), count, 1, numbers}), {{3, -4, numbers}});
    if (!isNormalized) {
        const auto width = float(op.attribute<double>("input_width", 1));
        const auto height = float(op.attribute<double>("input_height", 1));
        boxes = divide(boxes, Tensor::vector<float>({width, height, width, height}));
    }
    const Tensor variances =
        hasVariances ? slice(sliceAt(given, 1, 1), {{1, 0, 4 * count}}).reshaped(boxes.shape()) : Tensor::scalar(1.0F);
    const auto coding =
        op.choice<OffsetCoding>("code_type", {{"caffe.PriorBoxParameter.CORNER", OffsetCoding::Corners},
                                              {"caffe.PriorBoxParameter.CENTER_SIZE", OffsetCoding::CentreAndSize}});
    for (const std::size_t input : {4, 0}) {
        if (input == 0 || op.hasInput(input)) {
            const Tensor offsets = reshape(convert(op.input(input), DType::F32), {op.input(0).dim(0), count, -1, 4});
            boxes = applyOffsets(boxes, multiply(variances, offsets), coding);
            boxes = op.attribute<bool>("clip_before_nms", false) ? clamp(boxes, 0.0, 1.0) : boxes;
        }
    }
    return boxes;
}

/// The detections of one image, class by class. With decrease_label_id (MXNet) a prior stands only for its best class.
Detections detectedIn(const OpCall& op, std::int64_t image, const Tensor& boxes, const Tensor& scores) {
    const bool onlyBest = op.attribute<bool>("decrease_label_id", false);
    const auto background = op.attribute<std::int64_t>("background_label_id", 0);
    const auto lowest = float(op.attribute<double>("confidence_threshold", 0));
    const auto topK = op.attribute<std::int64_t>("top_k", -1);
    const std::int64_t classes = scores.dim(2);
    const std::int64_t variants = boxes.dim(2);
    Detections candidates;
    for (std::int64_t prior = 0; prior < scores.dim(1); ++prior) {
        const std::int64_t at = image * scores.dim(1) + prior;
        Detections own;
        for (std::int64_t label = onlyBest ? 1 : 0; label < classes; ++label) {
            const float score = scores.data<float>()[at * classes + label];
            if (label != background && (onlyBest ? score >= lowest : score > lowest)) {
                own.push_back({score, image, label, prior, boxAt(boxes, at * variants + label % variants)});
            }
        }
        keepBest(own, onlyBest ? 1 : -1);
        append(candidates, own);
    }
    keepBest(candidates, onlyBest ? topK : -1);
    std::map<std::int64_t, Detections> byLabel;
    for (const Detection& candidate : candidates) {
        byLabel[candidate.label].push_back(candidate);
    }
    Detections kept;
    for (auto& [label, rivals] : byLabel) {
        keepBest(rivals, topK);
        append(kept, withoutOverlaps(rivals, {.threshold = float(op.attribute<double>("nms_threshold"))}));
    }
    keepBest(kept, op.attribute<Integers>("keep_top_k").front());
    std::ranges::stable_sort(kept, {}, &Detection::label);
    return kept;
}

Values detectionOutput(const OpCall& op) {
    const Tensor boxes = decodedBoxes(op);
    const std::int64_t images = op.input(0).dim(0);
    const std::int64_t priors = boxes.dim(1);
    Tensor scores = reshape(convert(op.input(1), DType::F32), {images, priors, -1});
    const std::int64_t classes = scores.dim(2);
    requireShape(boxes, {images, priors, op.attribute<bool>("share_location", true) ? 1 : classes, 4},
                 "the decoded boxes");
    if (op.hasInput(3)) {
        const Tensor objectness = slice(convert(op.input(3), DType::F32).reshaped({images, priors, 2}), {{2, 1, 2}});
        const Tensor least = scalarLike(objectness, op.attribute<double>("objectness_score", 0));
        scores = select(compare(Comparison::Less, objectness, least), scalarLike(scores, 0), scores);
    }
    const auto keepTopK = op.attribute<Integers>("keep_top_k");
    requireInRange(std::ssize(keepTopK), 1, largestParameter, "the length of keep_top_k");
    const auto topK = op.attribute<std::int64_t>("top_k", -1);
    const std::int64_t perImage =
        keepTopK[0] > 0 ? keepTopK[0] : checkedMultiply(keepTopK[0] == -1 && topK > 0 ? topK : priors, classes);

    Tensor result = Tensor::zeros(DType::F32, {1, 1, checkedMultiply(images, perImage), 7});
    const bool clips = op.attribute<bool>("clip_after_nms", false);
    const std::int64_t firstLabel = op.attribute<bool>("decrease_label_id", false) ? 1 : 0;
    std::span<float> rest = result.mutableData<float>();
    for (std::int64_t image = 0; image < images; ++image) {
        for (const Detection& found : detectedIn(op, image, boxes, scores)) {
            if (rest.empty()) {
                break;
            }
            std::ranges::copy(std::array{float(image), float(found.label - firstLabel), found.score}, rest.begin());
            std::ranges::transform(found.box, rest.begin() + 3,
                                   [&](float x) { return clips ? std::clamp(x, 0.0F, 1.0F) : x; });
            rest = rest.subspan(7);
        }
    }
    if (!rest.empty()) {
        rest[0] = -1;
    }
    return {convert(result, op.input(0).dtype())};
}

/// Calls `visit` for each image and class of `scores` [images, classes, boxes], with the boxes that score above
/// `lowest`.
void forEachClass(const Tensor& boxes, const Tensor& scores, float lowest,
                  const std::function<void(Detections)>& visit) {
    requireRank(scores, 3, "the scores");
    const std::int64_t count = scores.dim(2);
    requireShape(boxes, {scores.dim(0), count, 4}, "the boxes");
    const std::vector<float> numbers = toVector<float>(scores);
    for (std::int64_t line = 0; line * count < scores.size(); ++line) {
        const std::int64_t image = line / scores.dim(1);
        Detections candidates;
        for (std::int64_t i = 0; i < count; ++i) {
            if (const float score = numbers[line * count + i]; score > lowest) {
                candidates.push_back({score, image, line % scores.dim(1), i, boxAt(boxes, image * count + i)});
            }
        }
        visit(std::move(candidates));
    }
}

Tensor orderedCorners(const OpCall& op) {
    const std::vector<Tensor> halves = split(convert(op.input(0), DType::F32), -1, {2, 2});
    if (op.choice<bool>("box_encoding", {{"corner", false}, {"center", true}})) {
        return concat({subtract(halves[0], scaled(halves[1], 0.5)), add(halves[0], scaled(halves[1], 0.5))}, -1);
    }
    return concat({binary(Binary::Min, halves[0], halves[1]), binary(Binary::Max, halves[0], halves[1])}, -1);
}

Values nonMaxSuppression(const OpCall& op) {
    const OverlapOptions options{.threshold = op.scalarInput<float>(3, 0),
                                 .most = std::max<std::int64_t>(op.scalarInput<std::int64_t>(2, 0), 0),
                                 .softSigma = op.scalarInput<float>(5, 0),
                                 .lowestScore = op.scalarInput<float>(4, 0)};
    Detections kept;
    forEachClass(orderedCorners(op), op.input(1), options.lowestScore,
                 [&](Detections candidates) { append(kept, withoutOverlaps(std::move(candidates), options)); });
    if (op.attribute<bool>("sort_result_descending", true)) {
        keepBest(kept);
    }
    Shape indices;
    std::vector<float> scores;
    for (const Detection& found : kept) {
        indices.insert(indices.end(), {found.image, found.label, found.index});
        scores.insert(scores.end(), {float(found.image), float(found.label), found.score});
    }
    const DType type = typeAttribute(op, "output_type", "i64");
    const std::int64_t rows = std::ssize(kept);
    return {convert(Tensor::of({rows, 3}, indices), type), Tensor::of({rows, 3}, scores),
            convert(Tensor::vector(Shape{rows}), type)};
}

/// Each region has its coordinates, its objectness and its classes along the channels. YOLOv2 is the one with softmax.
Values regionYolo(const OpCall& op) {
    const Tensor& data = op.input(0);
    requireRank(data, 4, "the data");
    const bool hasSoftmax = op.attribute<bool>("do_softmax", true);
    const std::int64_t regions =
        hasSoftmax ? op.attribute<std::int64_t>("num") : std::ssize(op.attribute<Integers>("mask"));
    const std::int64_t sizes = requireInRange(op.attribute<std::int64_t>("coords"), 2, largestParameter, "coords") - 2;
    const std::vector<Tensor> parts = split(reshape(data, {data.dim(0), regions, -1, data.dim(2), data.dim(3)}), 2,
                                            {2, sizes, 1, op.attribute<std::int64_t>("classes")});
    const Activation logistic{Unary::Sigmoid};
    const Tensor result = concat(
        {logistic(parts[0]), parts[1], logistic(parts[2]), hasSoftmax ? softmax(parts[3], 2) : logistic(parts[3])}, 2);
    if (!hasSoftmax) {
        return {result.reshaped(data.shape())};
    }
    const std::int64_t first = normalizeAxis(op.attribute<std::int64_t>("axis"), 4);
    const std::int64_t last =
        requireInRange(normalizeAxis(op.attribute<std::int64_t>("end_axis"), 4), first, 3, "end_axis");
    return {reshape(result, joined(joined(subShape(data.shape(), 0, first), {-1}), subShape(data.shape(), last + 1)))};
}

/// Darknet's reorg, which reads its input as if it had fewer channels and more pixels.
Values reorgYolo(const OpCall& op) {
    const Tensor& data = op.input(0);
    requireRank(data, 4, "the data");
    const auto strides = op.attribute<Integers>("stride");
    const std::int64_t stride = requireInRange(strides.empty() ? 0 : strides[0], 1, 1 << 15, "the stride");
    const Tensor seen = data.reshaped({data.dim(0), exactQuotient(data.dim(1), stride * stride, "the channels"),
                                       data.dim(2), stride, data.dim(3), stride});
    return {
        reshape(transpose(seen, {0, 3, 5, 1, 2, 4}), {data.dim(0), -1, exactQuotient(data.dim(2), stride, "the height"),
                                                      exactQuotient(data.dim(3), stride, "the width")})};
}

// Harmless are the sizes that the inputs imply, and the fields of the source model that OpenVINO does not read either.
constexpr OpEntry table[] = {
    {.name = "DetectionOutput",
     .run = detectionOutput,
     .reads = {5,
               "background_label_id clip_after_nms clip_before_nms code_type confidence_threshold decrease_label_id "
               "input_height input_width keep_top_k nms_threshold normalized objectness_score share_location top_k "
               "variance_encoded_in_target",
               "num_classes clip eta height height_scale interp_mode label_map_file name_size_file num_test_image "
               "output_directory output_format output_name_prefix pad_mode pad_value prob resize_mode save_file "
               "visualize visualize_threshold width width_scale"}},
    {.name = "NonMaxSuppression",
     .run = nonMaxSuppression,
     .reads = {6, "box_encoding output_type sort_result_descending"}},
    {.name = "RegionYolo",
     .run = regionYolo,
     .reads = {1, "axis classes coords do_softmax end_axis mask num", "anchors"}},
    {.name = "ReorgYolo", .run = reorgYolo, .reads = {1, "stride"}},
};

}  // namespace

OpFamily detectionOps() {
    return table;
}

}  // namespace graphstep::openvinoops

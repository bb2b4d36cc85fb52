#include "executors/kernels/detection.h"

#include "executors/kernels/sorting.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// In float32, like the thresholds, so that an overlap exactly at one falls on the same side as in a runtime.
struct Box {
    float low[2];
    float high[2];

    [[nodiscard]] float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

Box decode(const float* numbers, BoxEncoding encoding) {
    Box box{};
    for (int i = 0; i < 2; ++i) {
        const bool corners = encoding == BoxEncoding::Corners;
        box.low[i] = corners ? std::min(numbers[i], numbers[i + 2]) : numbers[i] - numbers[i + 2] / 2;
        box.high[i] = corners ? std::max(numbers[i], numbers[i + 2]) : numbers[i] + numbers[i + 2] / 2;
    }
    return box;
}

float intersectionOverUnion(const Box& a, const Box& b) {
    float shared = 1;
    for (int i = 0; i < 2; ++i) {
        shared *= std::max(0.0F, std::min(a.high[i], b.high[i]) - std::max(a.low[i], b.low[i]));
    }
    return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

}  // namespace

Tensor suppressNonMaxima(const Tensor& boxes, const Tensor& scores, const SuppressionOptions& options) {
    requireFloat(boxes, "the boxes");
    requireFloat(scores, "the scores");
    requireRank(scores, 3, "the scores");
    const std::int64_t classes = scores.dim(1);
    const std::int64_t count = scores.dim(2);
    requireShape(boxes, {scores.dim(0), count, 4}, "the boxes");
    const std::vector<float> numbers = toVector<float>(boxes);
    const Ranked ranked = topK(scores, {.count = count});
    const std::vector<double> sortedScores = toVector<double>(ranked.values);
    const std::span<const std::int64_t> order = ranked.indices.data<std::int64_t>();
    Shape rows;
    for (std::int64_t line = 0; line * count < scores.size(); ++line) {
        std::vector<Box> kept;
        for (std::int64_t i = line * count; i < (line + 1) * count && std::ssize(kept) < options.mostPerClass; ++i) {
            if (options.scoreThreshold && !(sortedScores[i] > *options.scoreThreshold)) {
                continue;
            }
            throwIfCancelled();
            const Box box = decode(&numbers[(line / classes * count + order[i]) * 4], options.encoding);
            if (std::none_of(kept.begin(), kept.end(), [&](const Box& other) {
                    return intersectionOverUnion(box, other) > options.overlapThreshold;
                })) {
                kept.push_back(box);
                rows.insert(rows.end(), {line / classes, line % classes, order[i]});
            }
        }
    }
    return Tensor::of({std::ssize(rows) / 3, 3}, rows);
}

}  // namespace graphstep::kernels

#include "executors/kernels/box_selection.h"

#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

float overlapOf(const std::array<float, 4>& a, const std::array<float, 4>& b) {
    const auto area = [](float x0, float y0, float x1, float y1) {
        return x1 < x0 || y1 < y0 ? 0 : (x1 - x0) * (y1 - y0);
    };
    const float shared = area(std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3]));
    return shared > 0 ? shared / (area(a[0], a[1], a[2], a[3]) + area(b[0], b[1], b[2], b[3]) - shared) : 0;
}

bool isBetter(const Detection& a, const Detection& b) {
    return a.score > b.score || (std::isnan(b.score) && !std::isnan(a.score));
}

}  // namespace

void keepBest(Detections& detections, std::int64_t most) {
    std::ranges::stable_sort(detections, isBetter);
    if (most >= 0 && most < std::ssize(detections)) {
        detections.resize(most);
    }
}

Detections withoutOverlaps(Detections candidates, const OverlapOptions& options) {
    Detections kept;
    const bool isSoft = options.softSigma > 0;
    keepBest(candidates);
    for (auto next = candidates.begin(); next != candidates.end() && std::ssize(kept) != options.most; ++next) {
        throwIfCancelled();
        const auto overlap = [&](const Detection& other) { return overlapOf(next->box, other.box); };
        if (isSoft) {
            const auto best = std::min_element(next, candidates.end(), isBetter);
            std::rotate(next, best, best + 1);
            if (!(next->score > options.lowestScore)) {
                break;
            }
            for (auto other = next + 1; other != candidates.end(); ++other) {
                other->score *= std::exp(-0.5F / options.softSigma * overlap(*other) * overlap(*other));
            }
        } else if (std::ranges::any_of(kept,
                                       [&](const Detection& other) { return overlap(other) > options.threshold; })) {
            continue;
        }
        kept.push_back(*next);
    }
    return kept;
}

}  // namespace graphstep::kernels

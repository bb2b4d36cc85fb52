#include "executors/repair/search.h"

#include <algorithm>

#include "core/base/error.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/repair/thresholds.h"

namespace graphstep::repair {

Search::Search(const diff::Job& job, const Seams& seams, Bench& bench, const WeightShares& shares, double mostShare)
    : job_(job),
      seams_(seams),
      bench_(bench),
      shares_(shares),
      mostShare_(mostShare),
      choice_(seams.all.size()),
      floor_(choice_),
      onCurve_{choice_} {}

bool Search::require(std::size_t seam, Requirement requirement) {
    if (!seams_.all[seam].hasRegion()) {
        return false;
    }
    required_.emplace(seam, std::move(requirement));
    const bool isNew = !choice_[seam];
    choice_[seam] = true;
    return isNew;
}

void Search::requireOverflows() {
    std::map<std::size_t, double> largest;
    for (const std::size_t sample : bench_.searched) {
        for (const auto& [seam, magnitude] : bench_.sample(sample).overflows) {
            largest[seam] = std::max(largest[seam], magnitude);
        }
    }
    const auto describe = [&](std::size_t seam) {
        const DType type = seams_.all[seam].encodingB.type;
        return text("reaches {:.3g}, {} the {:.5g} that {} holds", largest[seam],
                    largest[seam] > largestFloat(type) ? "past" : "near", largestFloat(type), name(type));
    };
    for (std::size_t seam = 0; seam < seams_.all.size(); ++seam) {
        const std::vector<std::size_t>& sources = seams_.all[seam].sources;
        const auto large = std::ranges::find_if(sources, [&](std::size_t source) { return largest.contains(source); });
        if (largest.contains(seam)) {
            require(seam, {WidenedRegion::Why::Overflow, "its result " + describe(seam)});
        } else if (large != sources.end()) {
            require(seam, {WidenedRegion::Why::Overflow, "its operand " + describe(*large)});
        }
    }
}

void Search::tighten() {
    mostStrain_ = policy::tightening * scoreOf(choice_).strain();
}

void Search::learnFrom(std::size_t sample) {
    if (std::ranges::count(bench_.searched, sample) == 0) {
        bench_.searched.push_back(sample);
        scores_.clear();
        onCurve_.resize(1);
        isRanked_ = hasTriedAll_ = false;
    }
}

const Score& Search::scoreOf(const Choice& choice) {
    const auto known = scores_.find(choice);
    return known != scores_.end() ? known->second
                                  : scores_.emplace(choice, bench_.score(choice, bench_.searched)).first->second;
}

bool Search::passes(const Choice& choice) {
    const Score& score = scoreOf(choice);
    return score.meetsTarget(true) && score.strain() <= mostStrain_;
}

double Search::priceOf(std::size_t seam) const {
    return (1 - policy::priceOfRegions) * shares_.ofRegion(seam) + policy::priceOfRegions / double(seams_.all.size());
}

/// A wide layer between two quantisers is one that ONNX Runtime quantises again as it loads. So the first goes too.
Choice Search::completed(Choice choice) const {
    for (std::size_t seam = 0; seam < choice.size(); ++seam) {
        for (const std::size_t source : seams_.all[seam].sources) {
            if (choice[seam] && seams_.all[source].onlyRounds && !seams_.all[seam].regionA.stored.empty()) {
                choice[source] = true;
            }
        }
    }
    return choice;
}

Choice Search::withFirst(std::size_t count) const {
    Choice choice = floor_;
    std::ranges::for_each(std::span(order_).first(count), [&](std::size_t seam) { choice[seam] = true; });
    return completed(std::move(choice));
}

/// Regions that are wide and agreed on the first sample are tried only if the others are not enough.
void Search::rank(bool triesAll) {
    Choice widest = floor_;
    std::vector<std::size_t> candidates;
    for (std::size_t i = 0; i < widest.size(); ++i) {
        const Seam& seam = seams_.all[i];
        if (!widest[i] && seam.hasRegion() &&
            (triesAll || seam.isNarrow || seam.localError > diff::policy::floatSlack)) {
            candidates.push_back(i);
            widest[i] = true;
        }
    }
    const auto show = [&](double fraction) { job_.progress("Measuring what each region costs", 0.2 + 0.3 * fraction); };
    for (const auto& [seam, effect] :
         measureEffects(bench_, seams_, widest, candidates, scoreOf(floor_).worstSample(), show)) {
        effects_[seam] = effect;
    }
    isRanked_ = true;
    hasTriedAll_ = triesAll;
}

void Search::arrange() {
    ranked_.clear();
    for (const auto& [seam, effect] : effects_) {
        if (!floor_[seam]) {
            ranked_.push_back(seam);
        }
    }
    std::ranges::stable_sort(ranked_, std::greater(),
                             [&](std::size_t seam) { return effects_[seam].strain / priceOf(seam); });
    order_.clear();
    double share = shares_.widenedIn(spliceToMeasure(seams_, floor_));
    for (const std::size_t seam : ranked_) {
        const bool counts = shares_.areNarrow() && seams_.all[seam].isNarrow && mostShare_ < 1;
        if (!counts || shares_.ofRegion(seam) == 0 || share + shares_.ofRegion(seam) <= mostShare_) {
            order_.push_back(seam);
            share += shares_.ofRegion(seam);
        }
    }
}

bool Search::run() {
    job_.progress("Measuring B", 0.15);
    choice_ = floor_ = completed(choice_);
    order_.clear();
    onCurve_.push_back(floor_);
    if (passes(floor_)) {
        return true;
    }
    if (!isRanked_) {
        rank(false);
    }
    for (arrange(); !chooseAlongOrder(); arrange()) {
        Choice widest = floor_;
        std::ranges::for_each(ranked_, [&](std::size_t seam) { widest[seam] = true; });
        isLimited_ = scoreOf(completed(widest)).meetsTarget();
        if (isLimited_ || hasTriedAll_) {
            return false;
        }
        rank(true);
    }
    return true;
}

bool Search::chooseAlongOrder() {
    std::size_t failing = 0;
    std::size_t passing = order_.size();
    // The widest choice is measured last, and only if nothing smaller will do.
    for (int step = 0; passing - failing > 1; ++step) {
        job_.progress("Choosing regions", std::min(0.5 + 0.02 * step, 0.65));
        const std::size_t middle = (failing + passing) / 2;
        onCurve_.push_back(withFirst(middle));
        (passes(onCurve_.back()) ? passing : failing) = middle;
    }
    choice_ = onCurve_.emplace_back(withFirst(passing));
    if (!passes(choice_)) {
        // The margin is given up before the target is.
        const auto nearer = [&](const Choice& one) {
            return std::pair(!scoreOf(one).meetsTarget(), scoreOf(one).strain());
        };
        choice_ = nearer(floor_) <= nearer(choice_) ? floor_ : choice_;
        return scoreOf(choice_).meetsTarget();
    }
    putBack({order_.begin(), order_.begin() + std::ptrdiff_t(passing)}, scoreOf(withFirst(failing)).strain());
    return true;
}

/// A late, large region can make earlier ones needless. The dearest are tried first, and after a success twice as many
/// at once. Where work is short, those are passed over whose effect would bring back a strain that is known to fail.
void Search::putBack(std::vector<std::size_t> added, double failingStrain) {
    std::ranges::stable_sort(added, std::greater(), [&](std::size_t seam) { return priceOf(seam); });
    const std::size_t allowed =
        std::clamp(std::size_t(policy::workOfPuttingBack / bench_.work() / double(bench_.searched.size())),
                   policy::fewestReturns, policy::mostReturns);
    const bool isShort = added.size() > allowed;
    std::size_t stride = 1;
    for (std::size_t tried = 0; tried < allowed; ++tried) {
        const double room = failingStrain - scoreOf(choice_).strain();
        std::erase_if(added, [&](std::size_t seam) { return isShort && effects_[seam].strain >= room; });
        if (added.empty()) {
            break;
        }
        job_.progress("Putting back what is not needed", 0.65 + 0.1 * double(tried) / double(allowed));
        stride = std::min(stride, added.size());
        Choice smaller = choice_;
        std::ranges::for_each(std::span(added).first(stride), [&](std::size_t seam) { smaller[seam] = false; });
        smaller = completed(std::move(smaller));
        const bool isEnough = passes(smaller);
        if (isEnough || stride == 1) {
            added.erase(added.begin(), added.begin() + std::ptrdiff_t(stride));
        }
        choice_ = isEnough ? smaller : choice_;
        stride = isEnough ? 2 * stride : 1;
    }
}

void Search::fillCurve() {
    const double affordable = policy::workOfPuttingBack / bench_.work() / double(bench_.searched.size());
    const auto allowed = std::clamp<std::size_t>(std::size_t(affordable / 2), 1, policy::curvePoints);
    std::vector<double> prices{0};
    std::ranges::for_each(order_, [&](std::size_t seam) { prices.push_back(prices.back() + priceOf(seam)); });
    std::vector<std::size_t> known{0};
    for (std::size_t count = 1; count <= order_.size(); ++count) {
        if (scores_.contains(withFirst(count)) || count == order_.size()) {
            known.push_back(count);
        }
    }
    for (std::size_t added = 0; added < allowed && known.size() > 1; ++added) {
        job_.progress("Measuring the curve", 0.97);
        const auto gapAfter = [&](std::size_t i) {
            return known[i + 1] - known[i] > 1 ? prices[known[i + 1]] - prices[known[i]] : 0;
        };
        std::size_t widest = 0;
        for (std::size_t i = 1; i + 1 < known.size(); ++i) {
            widest = gapAfter(i) > gapAfter(widest) ? i : widest;
        }
        if (gapAfter(widest) < 1.0 / policy::curvePoints) {
            break;
        }
        const double middle = (prices[known[widest]] + prices[known[widest + 1]]) / 2;
        const auto count = std::clamp<std::size_t>(std::ranges::lower_bound(prices, middle) - prices.begin(),
                                                   known[widest] + 1, known[widest + 1] - 1);
        known.insert(known.begin() + std::ptrdiff_t(widest) + 1, count);
        static_cast<void>(scoreOf(onCurve_.emplace_back(withFirst(count))));
    }
}

std::vector<Choice> Search::curve() const {
    std::vector<Choice> choices = onCurve_;
    choices.push_back(choice_);
    std::ranges::sort(choices, {},
                      [](const Choice& choice) { return std::pair(std::ranges::count(choice, true), choice); });
    choices.erase(std::ranges::unique(choices).begin(), choices.end());
    return choices;
}

}  // namespace graphstep::repair

#include "executors/repair/ranking.h"

#include <algorithm>
#include <cmath>

#include "executors/repair/thresholds.h"

namespace graphstep::repair {
namespace {

struct Group {
    std::span<const std::size_t> seams;
    Effect effect;
};

std::vector<std::size_t> fewSamples(const Bench& bench, std::size_t first, std::size_t count) {
    std::vector<std::size_t> samples{first};
    std::ranges::copy_if(bench.searched, std::back_inserter(samples),
                         [&](std::size_t sample) { return sample != first; });
    samples.resize(std::min(samples.size(), count));
    return samples;
}

/// A group that is left whole shares its effect out by local error.
void shareOut(const Group& group, const Seams& seams, std::map<std::size_t, Effect>& effects) {
    const auto weightOf = [&](std::size_t seam) {
        return std::pow(std::clamp(seams.all[seam].localError, 1e-6, 1.0), 2);
    };
    double total = 0;
    std::ranges::for_each(group.seams, [&](std::size_t seam) { total += weightOf(seam); });
    for (const std::size_t seam : group.seams) {
        const double share = weightOf(seam) / total;
        effects[seam] = {group.effect.strain * share, group.effect.damage * std::sqrt(share)};
    }
}

}  // namespace

std::map<std::size_t, Effect> measureEffects(Bench& bench, const Seams& seams, const Choice& widest,
                                             std::span<const std::size_t> candidates, std::size_t firstSample,
                                             const std::function<void(double)>& progress) {
    // A run starts at its group, so on average it is half of one.
    const auto runs = std::size_t(2 * policy::workOfRanking / bench.work());
    const std::vector<std::size_t> samples = fewSamples(
        bench, firstSample,
        std::clamp<std::size_t>(runs / std::max<std::size_t>(candidates.size(), 1), 1, policy::mostRankingSamples));
    const std::size_t allowed = std::min(candidates.size(), std::max(policy::fewestExperiments, runs / samples.size()));
    const Score floor = bench.scoreAndKeep(widest, samples);

    std::size_t done = 0;
    const auto measured = [&](std::span<const std::size_t> group) {
        progress(double(done++) / double(allowed + 1));
        Choice choice = widest;
        std::ranges::for_each(group, [&](std::size_t seam) { choice[seam] = false; });
        const Score score = bench.score(choice, samples);
        return Group{group, {std::max(0.0, score.strain() - floor.strain()), score.damage()}};
    };
    std::vector<Group> groups;
    const std::size_t count = allowed == candidates.size() ? allowed : allowed / 3;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t begin = i * candidates.size() / count;
        groups.push_back(measured(candidates.subspan(begin, (i + 1) * candidates.size() / count - begin)));
    }
    while (done < allowed) {
        const auto costliest = std::ranges::max_element(
            groups, {}, [](const Group& group) { return group.seams.size() > 1 ? group.effect.strain : -1; });
        const std::span<const std::size_t> whole = costliest->seams;
        if (whole.size() < 2) {
            break;
        }
        *costliest = measured(whole.first(whole.size() / 2));
        groups.push_back(measured(whole.subspan(whole.size() / 2)));
    }
    bench.forgetKept();

    std::map<std::size_t, Effect> effects;
    std::ranges::for_each(groups, [&](const Group& group) { shareOut(group, seams, effects); });
    return effects;
}

}  // namespace graphstep::repair

#include "executors/diff/pairing/statistics_index.h"

#include <algorithm>
#include <cmath>

namespace graphstep::diff {
namespace {

double keyOf(const Statistics& stats, std::size_t order) {
    return order == 0 ? stats.mean : stats.max - stats.min;
}

}  // namespace

StatisticsIndex::StatisticsIndex(const Pass& pass, std::span<const ValueId> ids) {
    for (const ValueId id : ids) {
        const std::shared_ptr<const ValueSummary> summary = pass.summary(id);
        for (std::size_t order = 0; summary && summary->stats && order < orders_.size(); ++order) {
            if (const double key = keyOf(*summary->stats, order); !std::isnan(key)) {
                orders_[order].emplace_back(summary->stats->count, key, id);
            }
        }
    }
    std::ranges::for_each(orders_, [](std::vector<Entry>& entries) { std::ranges::sort(entries); });
}

std::vector<ValueId> StatisticsIndex::near(const Statistics& wanted, std::ptrdiff_t reach) const {
    std::vector<ValueId> found;
    for (std::size_t order = 0; order < orders_.size() && !std::isnan(keyOf(wanted, order)); ++order) {
        const std::vector<Entry>& entries = orders_[order];
        const std::ptrdiff_t place =
            std::ranges::lower_bound(entries, Entry(wanted.count, keyOf(wanted, order), noValue)) - entries.begin();
        for (std::ptrdiff_t i = std::max<std::ptrdiff_t>(place - reach, 0);
             i < std::min(place + reach, std::ssize(entries)); ++i) {
            if (const auto& [size, key, id] = entries[i]; size == wanted.count) {
                found.push_back(id);
            }
        }
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
}

}  // namespace graphstep::diff

#include "executors/diff/evidence/kept_values.h"

namespace graphstep::diff {

void KeptValues::put(ValueId id, Value value, std::int64_t rank) {
    erase(id);
    while (spare_ < 0 && !byRank_.empty()) {
        erase(byRank_.begin()->second);
    }
    if (value.byteSize() > 0) {
        spare_ -= value.byteSize();
        byRank_.emplace(rank, id);
    }
    entries_[id] = {std::move(value), rank};
}

void KeptValues::erase(ValueId id) {
    if (const auto entry = entries_.extract(id)) {
        spare_ += entry.mapped().value.byteSize();
        byRank_.erase({entry.mapped().rank, id});
    }
}

void KeptValues::eraseIf(const std::function<bool(ValueId)>& isObsolete) {
    for (auto next = entries_.begin(); next != entries_.end();) {
        if (const ValueId id = (next++)->first; isObsolete(id)) {
            erase(id);
        }
    }
}

const Value* KeptValues::find(ValueId id) const {
    const auto found = entries_.find(id);
    return found != entries_.end() ? &found->second.value : nullptr;
}

}  // namespace graphstep::diff

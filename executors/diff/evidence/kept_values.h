#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "core/graph/graph.h"
#include "core/tensor/value.h"

namespace graphstep::diff {

/// Results that can be computed again, kept as far as a budget allows. The newest is kept whatever its size.
class KeptValues {
public:
    explicit KeptValues(std::int64_t budget) : spare_(budget) {}

    /// Those of the lowest rank are the first to go.
    void put(ValueId id, Value value, std::int64_t rank);
    void erase(ValueId id);
    void eraseIf(const std::function<bool(ValueId)>& isObsolete);
    /// Null if it is not kept. Valid until the next change.
    [[nodiscard]] const Value* find(ValueId id) const;

private:
    struct Entry {
        Value value;
        std::int64_t rank = 0;
    };

    std::map<ValueId, Entry> entries_;
    std::set<std::pair<std::int64_t, ValueId>> byRank_;  ///< Those that take room.
    std::int64_t spare_;
};

}  // namespace graphstep::diff

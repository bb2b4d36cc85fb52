#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/tensor/tensor.h"

namespace graphstep {

enum class ValueKind : std::uint8_t {
    Absent,  ///< A skipped input or output.
    Tensor,
    Sequence,
    Optional,  ///< Holds one item or none.
    Map,       ///< Holds two items: a vector of keys and a vector of values.
};

/// What flows along an edge. Immutable and cheap to copy.
class Value {
public:
    Value() = default;
    Value(Tensor tensor) : kind_(ValueKind::Tensor), tensor_(std::move(tensor)) {}

    [[nodiscard]] static Value sequence(std::vector<Value> items);
    /// An Absent item makes an empty optional.
    [[nodiscard]] static Value optional(Value item);
    [[nodiscard]] static Value optional() { return optional(Value()); }
    [[nodiscard]] static Value map(Tensor keys, Tensor values);

    [[nodiscard]] ValueKind kind() const { return kind_; }
    [[nodiscard]] bool isTensor() const { return kind_ == ValueKind::Tensor; }
    [[nodiscard]] bool isAbsent() const { return kind_ == ValueKind::Absent; }
    /// Fails unless this is a tensor.
    [[nodiscard]] const Tensor& tensor() const;
    /// Fails unless this is a sequence, an optional or a map.
    [[nodiscard]] const std::vector<Value>& items() const;
    [[nodiscard]] std::int64_t byteSize() const;

private:
    Value(ValueKind kind, std::vector<Value> items);

    ValueKind kind_ = ValueKind::Absent;
    Tensor tensor_;
    std::shared_ptr<const std::vector<Value>> items_;
};

using Values = std::vector<Value>;

/// "tensor", "sequence", "optional", "map" or "absent".
[[nodiscard]] std::string_view name(ValueKind kind);
/// "f32[10,8]", "sequence of 3", "empty optional"...
[[nodiscard]] std::string describe(const Value& value);

}  // namespace graphstep

#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor/dtype.h"

namespace graphstep::hidetops {

/// One number of a compute expression. Its type, known beforehand, says which member holds it.
struct Scalar {
    double real = 0;
    std::int64_t integer = 0;
};

using ScalarFunction = Scalar (*)(Scalar, Scalar, Scalar);

struct ScalarOperation {
    ScalarFunction apply;
    DType operandType;  ///< To which every operand is converted first.
    DType resultType;
};

/// An operator such as "+" or a function such as "exp", on operands whose common type is `common`. Fails if unknown.
[[nodiscard]] ScalarOperation scalarOperation(std::string_view name, std::size_t operandCount, DType common);

/// The type in which C++ would combine the two.
[[nodiscard]] DType commonType(DType a, DType b);
/// Also rounds or wraps a value to its own type, when `from` is `to`.
[[nodiscard]] Scalar castScalar(Scalar value, DType from, DType to);

}  // namespace graphstep::hidetops

#pragma once

#include <string>
#include <string_view>

namespace graphstep::pytorchformat {

/// A symbolic size, which the file writes as SymPy constructors: "Mul(Integer(4), Symbol('s0', positive=True))".
struct SizeExpression {
    std::string text;  ///< As a person would write it: "4*s0".
    /// With one and the same number for every symbol, which is enough to tell how strides and sizes relate.
    double example = 0;
};

/// Text that is not such constructors is kept as it is.
[[nodiscard]] SizeExpression parseSizeExpression(std::string_view written);

}  // namespace graphstep::pytorchformat

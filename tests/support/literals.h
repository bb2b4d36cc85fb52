#pragma once

#include <QString>
#include <string>
#include <vector>

#include "core/formats/onnx/onnx_dialect.h"
#include "core/graph/model.h"
#include "core/tensor/value.h"

namespace graphstep::testing {

/// Reads what toText() writes: "i32[2] {-7, 7}", "f32[] {nan}", "string[1] {a}".
[[nodiscard]] Tensor tensor(const QString& literal);
[[nodiscard]] QString literal(const Value& value);

/// Opens a model written in any text format, such as ONNX's own syntax.
[[nodiscard]] ModelPointer modelFromText(const std::string& source);

struct NodeSpec {
    const Dialect* dialect = &onnxformat::dialect;
    std::string op;
    std::int64_t version = 1;
    std::vector<Attribute> attributes;
    std::size_t outputs = 1;
    std::string domain;
};

/// Runs one node that has no bodies.
[[nodiscard]] Values runNode(const NodeSpec& spec, const Values& inputs);

/// The text of the Error that `action` throws, or "no error".
[[nodiscard]] QString errorOf(const std::function<void()>& action);

}  // namespace graphstep::testing

#include "tests/support/literals.h"

#include <QTemporaryFile>

#include "core/base/text.h"
#include "core/formats/read_model.h"
#include "core/graph/graph_builder.h"
#include "executors/ops/op_table.h"

namespace graphstep::testing {

Tensor tensor(const QString& literal) {
    const auto between = [&](char open, char close) {
        return literal.section(open, 1).section(close, 0, 0).toStdString();
    };
    const DType type = dtypeNamed(literal.section('[', 0, 0).toStdString()).value();
    const std::string dims = between('[', ']');
    const std::string body = between('{', '}');
    Shape shape;
    for (const std::string_view dim : split(dims, ',')) {
        shape.push_back(parseInteger(dim).value());
    }
    const std::vector<std::string_view> words = split(body, ',');
    if (type == DType::String) {
        return Tensor::fromStrings(shape, std::vector<std::string>(words.begin(), words.end()));
    }
    std::vector<double> reals;
    std::vector<std::int64_t> integers;
    for (const std::string_view word : words) {
        if (isFloat(type)) {
            reals.push_back(parseReal(word).value());
        } else {
            integers.push_back(word == "true" ? 1 : word == "false" ? 0 : parseInteger(word).value());
        }
    }
    return convert(isFloat(type) ? Tensor::of(shape, reals) : Tensor::of(shape, integers), type, {.saturate = false});
}

QString literal(const Value& value) {
    return QString::fromStdString(value.isTensor() ? toText(value.tensor()) : describe(value));
}

ModelPointer modelFromText(const std::string& source) {
    QTemporaryFile file;
    if (!file.open() || file.write(source.data(), std::ssize(source)) < 0 || !file.flush()) {
        qFatal("cannot write a temporary file");
    }
    return readModel(file.fileName().toStdString());
}

Values runNode(const NodeSpec& spec, const Values& inputs) {
    Graph graph;
    Node node{.name = "node",
              .dialect = spec.dialect,
              .domain = spec.domain,
              .op = spec.op,
              .version = spec.version,
              .attributes = spec.attributes};
    for (const Value& input : inputs) {
        node.inputs.push_back(input.isAbsent() ? noValue : addValue(graph, "input"));
    }
    for (std::size_t i = 0; i < spec.outputs; ++i) {
        node.outputs.push_back(addValue(graph, "output"));
    }
    const OpEntry* entry = findOperator(node);
    if (entry == nullptr || entry->run == nullptr) {
        fail(ErrorKind::Unsupported, "{} has no kernel", describeOperator(node));
    }
    Variables variables;
    return entry->run(OpCall(graph, node, inputs, 0, &variables));
}

QString errorOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return QString::fromUtf8(error.what());
    }
    return "no error";
}

}  // namespace graphstep::testing

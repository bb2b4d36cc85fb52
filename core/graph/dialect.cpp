#include "core/graph/dialect.h"

namespace graphstep {

OperatorSchema schemaOf(const Graph& graph, const Node& node) {
    return node.dialect->schema != nullptr ? node.dialect->schema(graph, node) : OperatorSchema();
}

std::string attributeText(const Node& node, const Attribute& attribute, std::size_t limit) {
    const std::string decoded =
        node.dialect->decodeAttribute != nullptr ? node.dialect->decodeAttribute(node, attribute) : "";
    return decoded.empty() ? describe(attribute.value, limit) : decoded;
}

std::string versionText(const Dialect& dialect, std::int64_t version) {
    return dialect.versionText != nullptr ? dialect.versionText(version) : std::to_string(version);
}

}  // namespace graphstep

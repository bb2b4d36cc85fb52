#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/layout/diagram.h"

namespace graphstep::layout {

/// `text` made printable, with its middle left out if it has more than `most` characters.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t most);

/// For between the quotes of a Graphviz label.
[[nodiscard]] std::string dotText(std::string_view raw);

/// "1×3×224×224", with the element type in front unless it is f32. Empty if nothing is known.
[[nodiscard]] std::string shapeLabel(const TypeInfo& type);

/// Writes the rows under the titles of one graph's boxes.
class RowWriter {
public:
    RowWriter(const Graph& graph, const ViewOptions& options) : graph_(graph), options_(options) {}

    /// `isFolded` is by ValueId.
    [[nodiscard]] std::vector<Row> rows(const Node& node, const std::vector<bool>& isFolded);
    [[nodiscard]] static std::vector<Row> rows(const Scope& scope);

private:
    const std::vector<std::string>& inputNames(const Node& node);
    [[nodiscard]] std::string foldedText(const ValueInfo& value) const;

    const Graph& graph_;
    const ViewOptions& options_;
    std::map<std::string, std::vector<std::string>> inputNames_;
};

}  // namespace graphstep::layout

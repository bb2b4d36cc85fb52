#include "core/formats/burn/row.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"

namespace graphstep::burnformat {

std::string Row::module() const {
    const std::string parent = path().substr(0, path().rfind('.'));
    return parent.substr(parent.rfind('.') + 1);
}

std::vector<Row> rowsOf(const Model& table) {
    std::vector<Row> rows;
    for (const Node& node : table.graph.nodes) {
        const ValueInfo& value = table.graph.value(node.outputs[0]);
        Row& row = rows.emplace_back(Row{.node = &node, .shape = value.declared.fixedShape()});
        if (value.weight && value.weight->availability() == Weight::Availability::Stored) {
            row.values = value.weight;
        }
        if (row.isParam()) {
            row.key = attributeAs<std::string>(*node.findAttribute("key"));
            row.transform = attributeAs<std::string>(*node.findAttribute("transform"));
            if (const Attribute* bounds = node.findAttribute("bounds")) {
                row.bounds = attributeAs<std::vector<std::int64_t>>(*bounds);
            }
        }
    }
    return rows;
}

std::string patternOf(std::string_view name) {
    std::string pattern;
    for (const char letter : name) {
        if (letter < '0' || letter > '9') {
            pattern += letter;
        } else if (!pattern.ends_with('#')) {
            pattern += '#';
        }
    }
    return pattern;
}

namespace {

/// The key with its first number, the layer's, left open.
std::string layerPattern(const Row& row) {
    const std::size_t begin = std::min(row.key.find_first_of("0123456789"), row.key.size());
    const std::size_t end = std::min(row.key.find_first_not_of("0123456789", begin), row.key.size());
    return text("{}N{} {} {}", row.key.substr(0, begin), row.key.substr(end), row.transform, row.leaf());
}

}  // namespace

std::vector<Diagnostic> checkRows(const std::vector<Row>& rows) {
    std::map<std::string, const Row*> byPath;
    std::map<std::string, const Row*> copies;
    std::map<std::string, std::map<Shape, int>> layerShapes;
    std::vector<Diagnostic> found;
    for (const Row& row : rows) {
        byPath[row.path()] = &row;
        if (row.isParam() && row.shape) {
            ++layerShapes[layerPattern(row)][*row.shape];
        }
        if (const auto [first, isNew] = copies.emplace(row.key, &row); row.transform == "Copy" && !isNew) {
            found.push_back({Severity::Warning, row.path(),
                             text("{} copies '{}' too, which is right only if the two weights are equal",
                                  first->second->path(), row.key)});
        }
    }
    for (const Row& row : rows) {
        if (!row.isParam() || !row.shape) {
            continue;
        }
        const std::string parent = row.path().substr(0, row.path().rfind('.') + 1);
        const auto weight = byPath.find(parent + (row.leaf() == "bias" ? "weight" : "gamma"));
        // A grouped transposed convolution has no axis as long as its bias.
        if ((row.leaf() == "bias" || row.leaf() == "beta") && weight != byPath.end() && weight->second->shape &&
            row.shape->size() == 1 && !row.module().starts_with("convtranspose") &&
            std::ranges::count(*weight->second->shape, row.shape->front()) == 0) {
            found.push_back({Severity::Error, row.path(),
                             text("its shape {} fits no axis of {}, which is {}", describe(*row.shape), weight->first,
                                  describe(*weight->second->shape))});
        }
        const std::map<Shape, int>& shapes = layerShapes[layerPattern(row)];
        const auto usual = std::ranges::max_element(shapes, {}, [](const auto& entry) { return entry.second; });
        if (shapes.size() == 2 && shapes.at(*row.shape) == 1 && usual->second >= 2) {
            found.push_back({Severity::Warning, row.path(),
                             text("its shape is {}, and the same weight of {} other layers is {}", describe(*row.shape),
                                  usual->second, describe(usual->first))});
        }
    }
    return found;
}

}  // namespace graphstep::burnformat

#include "core/formats/exclusion_lists.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/openvino/openvino_dialect.h"
#include "core/graph/traits.h"

namespace graphstep {
namespace {

std::string pythonString(std::string_view name) {
    std::string quoted = "\"";
    for (const char letter : name) {
        quoted += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string(1, letter);
    }
    return printable(quoted) + '"';
}

bool hasMadeUpName(const Node& node) {
    return node.name.starts_with(node.op + '#');
}

/// What a converter puts around the nodes that it was given.
bool isAdded(const Node& node) {
    constexpr std::string_view helperEndings[] = {"_scales_mul", "_output_scale_mul", "_bias_add"};
    return traitsOf(node).category == OpCategory::Quantization ||
           node.name.find("nncf_smooth_quant") != std::string::npos ||
           std::ranges::any_of(helperEndings, [&](std::string_view ending) { return node.name.ends_with(ending); });
}

/// ONNX Runtime's quantisers add to the name of a node that they replace.
std::string nameBeforeQuantizing(const Node& node) {
    const OperatorTraits traits = traitsOf(node);
    if (traits.multipliesIntegers || traits.rounds != Rounding::None || traits.packedBits > 0) {
        for (const std::string_view ending : {"_quant", "_Q4", "_Q8"}) {
            if (node.name.ends_with(ending)) {
                return node.name.substr(0, node.name.size() - ending.size());
            }
        }
    }
    return node.name;
}

class NameList {
public:
    void addOriginal(const std::vector<const Node*>& nodes) {
        for (const Node* node : nodes) {
            // A cast that the result lacks did nothing. Listed, it would leave a narrow one between two wide nodes.
            if (!hasMadeUpName(*node) && familyOf(*node) != Family::Cast) {
                add(node->name);
            }
        }
    }

    /// A converter may rewrite its model before it reads the list, and these have the names of that stage.
    void addConverted(const std::vector<const Node*>& nodes) {
        for (const Node* node : nodes) {
            if (isAdded(*node)) {
                continue;
            }
            if (hasMadeUpName(*node)) {
                unnamed.insert(node);
            } else {
                add(nameBeforeQuantizing(*node));
            }
        }
    }

    std::vector<std::string> names;
    std::set<const Node*> unnamed;

private:
    void add(const std::string& name) {
        if (seen_.insert(name).second) {
            names.push_back(name);
        }
    }

    std::set<std::string> seen_;
};

/// ONNX Runtime's tools take the empty name for every node that has none. That costs little unless one is a layer.
bool canListAllUnnamed(const Graph& graph) {
    return std::ranges::none_of(graph.nodes, [](const Node& node) {
        const OperatorTraits traits = traitsOf(node);
        return hasMadeUpName(node) && (traits.multiplyAdds != nullptr || traits.family == Family::Gather);
    });
}

ExclusionList plainList(const std::string& keyword, const std::string& tool, const std::vector<std::string>& names) {
    return {keyword, tool, names, keyword + '='};
}

}  // namespace

std::string ExclusionList::python(Lines lines) const {
    std::vector<std::string> quoted;
    std::ranges::transform(names, std::back_inserter(quoted), pythonString);
    return lines == Lines::One ? text("{}[{}]{}", before, join(quoted, ", "), after)
                               : text("{}[\n    {},\n]{}", before, join(quoted, ",\n    "), after);
}

Exclusions exclusionsFor(const Model& converted, const WideNodes& nodes) {
    const bool isOnnx = converted.dialect == &onnxformat::dialect;
    Exclusions exclusions;
    NameList list;
    list.addConverted(nodes.converted);
    // NNCF drops the quantisers before an ignored node. Names that another stage has added would fail its validation.
    const ExclusionList scope{"ignored_scope", "NNCF", list.names,
                              "ignored_scope=nncf.IgnoredScope(names=", ", validate=False)"};
    if (isOnnx) {
        list.addOriginal(nodes.original);
        // ONNX Runtime quantises a tensor unless its producer and all its readers are excluded.
        list.addConverted(nodes.aroundQuantizers);
        if (!list.unnamed.empty() && canListAllUnnamed(converted.graph)) {
            list.names.emplace_back();
            list.unnamed.clear();
            exclusions.note = "the empty name in the list stands for all nodes that have none";
        }
        exclusions.lists.push_back(nodes.areQuantized
                                       ? plainList("nodes_to_exclude", "ONNX Runtime's quantisers", list.names)
                                       : plainList("node_block_list", "convert_float_to_float16", list.names));
    }
    if (nodes.areQuantized && (isOnnx || converted.dialect == &openvinoformat::dialect)) {
        exclusions.lists.push_back(scope);
    }
    if (!exclusions.lists.empty() && !list.unnamed.empty()) {
        exclusions.note =
            text("the lists lack {} with no name in B's file. To use a list, name every node before you convert",
                 counted(std::ssize(list.unnamed), "node"));
    }
    std::erase_if(exclusions.lists, [](const ExclusionList& each) { return each.names.empty(); });
    return exclusions;
}

}  // namespace graphstep

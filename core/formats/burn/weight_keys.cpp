#include "core/formats/burn/weight_keys.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::burnformat {
namespace {

std::string consumerKey(const Graph& graph, ValueId id) {
    std::vector<std::string> uses;
    for (const NodeId consumer : graph.value(id).consumers) {
        const Node& node = graph.nodes[consumer];
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            if (node.inputs[input] == id) {
                uses.push_back(text("{}#{}", node.name, input));
            }
        }
    }
    std::ranges::sort(uses);
    return join(uses, "|");
}

/// "/a/b/MatMul#1" is "a.b.weight", and "layers.3.conv.pointwise_conv1.weight" is "/layers.3/conv/MatMul#1".
std::string fallbackOf(std::string key) {
    if (constexpr std::string_view product = "/MatMul#1";
        key.starts_with('/') && key.ends_with(product) && key.size() > product.size()) {
        key = key.substr(1, key.size() - 1 - product.size());
        std::ranges::replace(key, '/', '.');
        return key + ".weight";
    }
    for (const auto& [suffix, node] :
         {std::pair<std::string_view, std::string_view>(".conv.pointwise_conv1.weight", "MatMul"),
          {".conv.pointwise_conv2.weight", "MatMul_1"}}) {
        if (key.ends_with(suffix)) {
            return text("/{}/conv/{}#1", key.substr(0, key.size() - suffix.size()), node);
        }
    }
    return {};
}

}  // namespace

WeightKeys::WeightKeys(const Graph& graph) {
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        if (const ValueInfo& info = graph.value(id); info.weight) {
            const std::string& key = keys_[id] =
                info.name().starts_with("onnx::") && !info.consumers.empty() ? consumerKey(graph, id) : info.name();
            ids_.emplace(key, id);
        }
    }
}

WeightKeys::Found WeightKeys::find(const std::string& key) const {
    if (const auto found = ids_.find(key); found != ids_.end()) {
        return {found->second};
    }
    const auto other = ids_.find(fallbackOf(key));
    return other != ids_.end() ? Found{other->second, true} : Found{};
}

std::vector<std::string> WeightKeys::all() const {
    std::vector<std::string> keys;
    std::ranges::for_each(ids_, [&](const auto& entry) { keys.push_back(entry.first); });
    return keys;
}

std::vector<ValueId> WeightKeys::weights() const {
    std::vector<ValueId> ids;
    std::ranges::for_each(keys_, [&](const auto& entry) { ids.push_back(entry.first); });
    return ids;
}

}  // namespace graphstep::burnformat

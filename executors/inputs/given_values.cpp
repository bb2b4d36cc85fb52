#include "executors/inputs/given_values.h"

#include <algorithm>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files.h"

namespace graphstep {
namespace {

Value pickValue(const std::vector<NamedValue>& file, const ValueInfo& wanted, bool takesAnyLoneValue,
                const std::string& path) {
    std::vector<std::string> names;
    for (const NamedValue& entry : file) {
        if (std::ranges::count(wanted.names, entry.name) > 0) {
            return entry.value;
        }
        names.push_back(entry.name);
    }
    if (takesAnyLoneValue && file.size() == 1) {
        return file.front().value;
    }
    fail(ErrorKind::InvalidInput, "{} holds {}, and none is called '{}'{}", path, counted(std::ssize(file), "tensor"),
         wanted.name(), suggestion(wanted.name(), names));
}

}  // namespace

Value readReplacement(const std::string& path, const ValueInfo& wanted) {
    return pickValue(readTensorFile(path, [&](const std::string&) { return wanted.type().dtype; }), wanted, true, path);
}

Values readOutputs(const std::string& path, const Graph& graph, const Node& node) {
    const std::vector<NamedValue> dump = readTensorFile(path, typesIn(graph));
    // A lone tensor under another name is more likely another node's than this one's.
    const bool isUnnamed = std::ssize(node.outputs) - std::ranges::count(node.outputs, noValue) == 1 &&
                           dump.size() == 1 && dump.front().name.empty();
    Values outputs;
    for (const ValueId id : node.outputs) {
        outputs.push_back(id == noValue ? Value() : pickValue(dump, graph.value(id), isUnnamed, path));
    }
    return outputs;
}

}  // namespace graphstep

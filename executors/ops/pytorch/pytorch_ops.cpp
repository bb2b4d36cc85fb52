#include "executors/ops/pytorch/pytorch_ops.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/formats/pytorch/pytorch_dialect.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using pytorchformat::isAmong;

/// By domain, and then by name.
using Catalogue = std::map<std::string_view, std::map<std::string, const Overloads*, std::less<>>>;

const Catalogue& catalogue() {
    static const Catalogue all = [] {
        Catalogue listed;
        for (const OverloadTable table :
             {arithmeticOps(), creationOps(), functionOps(), indexingOps(), layerOps(), movementOps(),
              normalizationOps(), numberOps(), quantizedOps(), reductionOps(), viewOps(), windowOps()}) {
            for (const Overloads& row : table) {
                for (const std::string_view written : split(row.names, ' ')) {
                    std::string name(written);
                    if (const std::size_t mark = name.find("[_]"); mark != std::string::npos) {
                        listed[row.domain][name.replace(mark, 3, "_")] = &row;
                        name.erase(mark, 1);
                    }
                    listed[row.domain][name] = &row;
                }
            }
        }
        return listed;
    }();
    return all;
}

/// PyTorch has recorded the type of every result. Where ours is another, so are the numbers, and they are not given.
void requireDeclaredType(const OpCall& op, const Tensor& result) {
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        if (op.hasInput(i) && op.graph().value(op.node().inputs[i]).declared.dtype != op.input(i).dtype() &&
            !op.graph().value(op.node().inputs[i]).weight) {
            return;  // An experiment runs the node in other types.
        }
    }
    if (const DType declared = op.declaredOutput(0).dtype;
        declared != DType::Unknown && declared != result.dtype() && !(isFloat(declared) && isFloat(result.dtype()))) {
        fail(ErrorKind::InvalidValue, "the file declares a result of type {}, and the arguments give {}",
             name(declared), describe(result));
    }
}

Values run(const OpCall& op) {
    const Call call(op);
    Values results = findOverload(op.node().domain, op.node().op)->run(call);
    if (pytorchformat::isInPlace(op.node())) {
        results.front() = convert(results.front().tensor(), call.self().dtype());
    }
    if (op.wantsOutput(0) && !results.empty()) {
        requireDeclaredType(op, results.front().tensor());
    }
    return results;
}

std::vector<OpFamily> families() {
    static const std::vector<OpEntry> entries = [] {
        std::vector<OpEntry> all;
        for (const auto& [domain, rows] : catalogue()) {
            for (const auto& [name, row] : rows) {
                all.push_back({.domain = domain, .name = name, .since = 0, .run = run, .reads = {0, row->arguments}});
            }
        }
        return all;
    }();
    return {entries, controlOps()};
}

/// Inputs are known by the names of their arguments, so a row accounts for those up to the first that it does not name.
Reading reading(const Node& node, const OpEntry& entry) {
    Reading reads = entry.reads;
    if (const Attribute* view = node.domain == pytorchformat::ownDomain ? node.findAttribute("view") : nullptr) {
        const Overloads* viewed = findOverload("", describe(view->value));
        reads.harmless = viewed != nullptr ? viewed->arguments : "";
    }
    reads.inputs = 0;
    for (const pytorchformat::OperandName& name : pytorchformat::operandNames(node)) {
        if (!isAmong(name.argument, "self input") && !isAmong(name.argument, reads.attributes) &&
            !isAmong(name.argument, reads.harmless)) {
            break;
        }
        ++reads.inputs;
    }
    return reads;
}

}  // namespace

const Overloads* findOverload(std::string_view domain, std::string_view name) {
    const auto rows = catalogue().find(domain);
    if (rows == catalogue().end()) {
        return nullptr;
    }
    const auto found = rows->second.find(name);
    return found != rows->second.end() ? found->second : nullptr;
}

constinit const OperatorSet operators{
    .dialect = &pytorchformat::dialect,
    .families = families,
    .reading = reading,
    // Where and how a tensor lies in memory. Call reads "autocast" for every operator.
    .harmless = "device layout=strided pin_memory memory_format non_blocking autocast",
};

}  // namespace graphstep::pytorchops

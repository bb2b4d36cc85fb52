#include "executors/extract.h"

#include <algorithm>
#include <set>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/output_folder.h"
#include "core/formats/tensor_files.h"
#include "core/graph/dialect.h"
#include "core/graph/subgraph.h"
#include "core/graph/value_type.h"
#include "executors/debugger/machine.h"

namespace graphstep {
namespace {

Subgraph cutRange(const Graph& graph, NodeId first, NodeId last) {
    std::set<NodeId> chosen{first, last};
    std::set<ValueId> read;
    for (NodeId id = last; id >= first; --id) {
        if (!chosen.contains(id)) {
            continue;
        }
        for (const ValueId input : graph.nodes[id].dependencies()) {
            read.insert(input);
            if (graph.value(input).producer >= first && !graph.value(input).weight) {
                chosen.insert(graph.value(input).producer);
            }
        }
    }
    std::vector<ValueId> outputs;
    for (const NodeId id : chosen) {
        std::ranges::copy_if(graph.nodes[id].outputs, std::back_inserter(outputs),
                             [&](ValueId output) { return output != noValue && !read.contains(output); });
    }
    return cutSubgraph(graph, std::vector(chosen.begin(), chosen.end()), outputs);
}

void declare(ValueInfo& info, const Value& value) {
    info.declared = value.isTensor() ? typeOf(value) : info.type().isKnown() ? info.type() : typeOf(value);
    info.inferred = {};
}

std::string descriptionOf(const Graph& graph, const Model& model) {
    std::string page =
        text("Nodes of {} ({}). inputs.npz holds their inputs and weights; outputs.npz what graphstep computes.\n",
             printable(fileName(model.path)), model.format);
    for (const Node& node : graph.nodes) {
        page += text("\n{}: {}\n", printable(node.name), printable(describeOperator(node)));
        for (const Attribute& attribute : node.attributes) {
            page += text("  attribute {} = {}\n", printable(attribute.name),
                         printable(describe(attribute.value, SIZE_MAX >> 1)));
        }
        for (const auto& [role, ids] : {std::pair("input", &node.inputs), std::pair("output", &node.outputs)}) {
            for (const ValueId id : *ids) {
                page += id != noValue ? text("  {} {} {}\n", role, printable(graph.value(id).name()),
                                             describe(graph.value(id).type()))
                                      : text("  {} skipped\n", role);
            }
        }
    }
    return page;
}

void writeDescribed(const std::string& folder, const Graph& graph, const Model& model, const Values& inputs,
                    const Values& outputs) {
    const auto named = [&](const std::vector<ValueId>& ids, const Values& values) {
        std::vector<NamedValue> list;
        for (std::size_t i = 0; i < values.size(); ++i) {
            list.push_back({graph.value(ids[i]).name(), values[i]});
        }
        return list;
    };
    std::vector<NamedValue> given = named(graph.inputs, inputs);
    for (const ValueInfo& info : graph.values) {
        if (info.weight) {
            given.push_back({info.name(), info.weight->load()});
        }
    }
    writeFolder(folder, "reproducer",
                {{"inputs.npz", [&](const std::string& path) { writeNpz(path, given); }},
                 {"outputs.npz", [&](const std::string& path) { writeNpz(path, named(graph.outputs, outputs)); }},
                 {"nodes.txt", [&](const std::string& path) { writeFile(path, descriptionOf(graph, model)); }}});
}

}  // namespace

std::string writeReproducer(Session& session, const Graph& whole, const Node& first, const Node& last,
                            const std::string& folder) {
    Subgraph cut = cutRange(whole, NodeId(&first - whole.nodes.data()), NodeId(&last - whole.nodes.data()));
    Graph& graph = cut.graph;
    std::map<const ValueInfo*, Value> given;
    Values inputs;
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        if (ValueInfo& info = graph.values[id]; info.producer == noNode) {
            const Value value = session.value(whole.value(cut.original[id]));
            if (value.isAbsent()) {
                fail(ErrorKind::InvalidInput, "'{}' has no value yet; run up to {} first", info.name(), first.name);
            }
            declare(info, value);
            if (info.weight) {
                info.weight = Weight::of(value.tensor());  // The run's, which may have been fed or replaced.
            } else {
                inputs.push_back(given[&info] = value);
            }
        }
    }
    Values outputs;
    std::string failure;
    try {
        outputs = evaluate(graph, given);
    } catch (const Error& error) {
        failure = text(". There are no outputs, because {}", error.what());
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        declare(graph.values[graph.outputs[i]], outputs[i]);
    }

    std::string written = "nodes.txt, inputs.npz and outputs.npz";
    if (first.dialect->writeReproducer != nullptr) {
        written = first.dialect->writeReproducer(folder, {session.model(), graph, inputs, outputs});
    } else {
        writeDescribed(folder, graph, session.model(), inputs, outputs);
    }
    return text("Wrote {} to {} as {}{}", counted(std::ssize(graph.nodes), "node"), folder, written, failure);
}

}  // namespace graphstep

#include <algorithm>
#include <map>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/base/text.h"
#include "core/formats/document.h"
#include "core/formats/registry.h"
#include "core/formats/table_document.h"
#include "core/graph/model_lookup.h"
#include "core/trace/json.h"
#include "executors/opening.h"
#include "executors/ops/op_table.h"

namespace graphstep::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

Json valuesToJson(const Graph& graph, const std::vector<ValueId>& ids) {
    Json list = Json::array();
    for (const ValueId id : ids) {
        if (id == noValue) {
            continue;
        }
        const ValueInfo& value = graph.value(id);
        const TypeInfo& type = value.type();
        Json shape;
        if (type.dims) {
            shape = Json::array();
            for (const Dimension& dimension : *type.dims) {
                shape.push_back(dimension.isFixed() ? Json(dimension.extent) : Json(describe(dimension)));
            }
        }
        list.push_back({{"name", value.name()},
                        {"names", value.names},
                        {"dtype", name(type.dtype)},
                        {"shape", shape},
                        {"type", describe(type)}});
    }
    return list;
}

Json toJson(const Model& model, const std::vector<Diagnostic>& diagnostics) {
    const ModelTotals sums = totals(model);
    Json json{{"format", model.format},
              {"node_count", model.listedNodeCount},
              {"total_node_count", sums.nodes},
              {"inputs", valuesToJson(model.graph, model.graph.requiredInputs())},
              {"outputs", valuesToJson(model.graph, model.graph.outputs)},
              {"operators", sums.operators},
              {"parameters", sums.parameters},
              {"parameter_bytes", sums.parameterBytes},
              {"runnable", model.cannotRun.empty() && unsupportedOperators(model).empty()},
              {"metadata", Json::object()},
              {"diagnostics", Json::array()}};
    for (const auto& [key, value] : model.metadata) {
        json["metadata"][key] = value;
    }
    for (const Diagnostic& diagnostic : diagnostics) {
        json["diagnostics"].push_back({{"severity", name(diagnostic.severity)},
                                       {"node", diagnostic.node.empty() ? Json() : Json(diagnostic.node)},
                                       {"message", diagnostic.message}});
    }
    return json;
}

void printSection(std::string_view title, const Rows& rows) {
    if (!rows.empty()) {
        print();
        print(title);
        printTable(rows);
    }
}

Rows valueRows(const Graph& graph, const std::vector<ValueId>& ids) {
    Rows rows;
    for (const ValueId id : ids) {
        if (id != noValue) {
            rows.push_back({join(graph.value(id).names, ", "), describe(graph.value(id).type())});
        }
    }
    return rows;
}

void printInfo(const Model& model) {
    const ModelTotals sums = totals(model);
    const std::int64_t inBodies = sums.nodes - std::ssize(model.graph.nodes);
    Rows rows{
        {"format", model.format},
        {"nodes", groupedDigits(model.listedNodeCount) +
                      (inBodies > 0 ? " (" + groupedDigits(model.listedNodeCount + inBodies) + " with bodies)" : "")},
        {"parameters", groupedDigits(sums.parameters) + " (" + byteSize(sums.parameterBytes) + ")"}};
    for (const auto& [key, value] : model.metadata) {
        const std::size_t shown = std::min<std::size_t>(value.find('\n'), 100);
        rows.push_back({key, value.substr(0, shown) + (shown < value.size() ? "..." : "")});
    }
    print(model.path);
    printTable(rows);
    printSection("Inputs", valueRows(model.graph, model.graph.requiredInputs()));
    printSection("Outputs", valueRows(model.graph, model.graph.outputs));

    std::vector<std::pair<std::string, std::int64_t>> counts(sums.operators.begin(), sums.operators.end());
    std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.second; });
    rows.clear();
    for (const auto& [op, count] : counts) {
        rows.push_back({op, groupedDigits(count)});
    }
    printSection("Operators", rows);
}

void printModuleTree(const TableDocument& document) {
    print(document.table->path);
    printTable({{"format", document.table->format}, {"holds", document.tree->summary()}});
    Rows rows{TableDocument::Tree::headings()};
    for (const TableDocument::Entry& entry : document.tree->entries) {
        rows.emplace_back(entry.cells()).front().insert(0, 2 * std::size_t(entry.depth), ' ');
    }
    printSection("Modules", rows);
}

void printProblems(const std::vector<Diagnostic>& diagnostics) {
    Rows rows;
    for (const Diagnostic& diagnostic : diagnostics) {
        rows.push_back({describe(diagnostic)});
    }
    printSection("Problems", rows);
}

}  // namespace

ExitCode info(const Arguments& arguments) {
    const ModelPointer model = openModel(arguments.model, arguments.feeds.weights, arguments.feeds.signature);
    if (arguments.json) {
        printJson(jsonText(toJson(*model, allDiagnostics(*model)), 2));
    } else {
        kindOf(*model) == DocumentKind::WeightTable ? printModuleTree(TableDocument::alone(model)) : printInfo(*model);
        printProblems(allDiagnostics(*model));
    }
    return Done;
}

ExitCode check(const Arguments& arguments) {
    const ModelPointer model = openModel(arguments.model, arguments.feeds.weights, arguments.feeds.signature);
    const std::vector<Diagnostic> diagnostics =
        arguments.other.empty() ? allDiagnostics(*model)
                                : TableDocument::audited(model, openModel(arguments.other, "", "")).audit.diagnostics;
    if (arguments.json) {
        printJson(jsonText(toJson(*model, diagnostics), 2));
    } else {
        for (const Diagnostic& diagnostic : diagnostics) {
            print(describe(diagnostic));
        }
        print(model->path + ": " + tally(diagnostics));
    }
    return std::ranges::count(diagnostics, Severity::Error, &Diagnostic::severity) > 0 ? Finding : Done;
}

ExitCode ops(const Arguments& arguments) {
    Json json = Json::object();
    for (const Dialect* dialect : dialects()) {
        if (dialect->isTable) {
            continue;
        }
        const std::vector<SupportedOperator> supported = supportedOperators(*dialect);
        Rows rows;
        for (const SupportedOperator& op : supported) {
            json[dialect->name].push_back({{"domain", op.domain},
                                           {"name", op.name},
                                           {"versions", op.versions},
                                           {"by_definition", op.byDefinition}});
            std::vector<std::string> versions;
            for (const std::int64_t version : op.versions) {
                versions.push_back(versionText(*dialect, version));
            }
            rows.push_back({op.domain + (op.domain.empty() ? "" : " ") + op.name, "since " + join(versions, ", "),
                            op.byDefinition ? "runs as the function that defines it" : ""});
        }
        if (!arguments.json) {
            printSection(std::string(dialect->name) + ": " + counted(std::ssize(supported), "operator"), rows);
        }
    }
    if (arguments.json) {
        printJson(jsonText(json, 2));
    }
    return Done;
}

}  // namespace graphstep::cli

#include "viewers/inspector.h"

#include <QRegularExpression>
#include <QScrollBar>
#include <QTextDocumentFragment>
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "core/graph/python_source.h"
#include "core/graph/value_meaning.h"
#include "core/layout/labels.h"
#include "viewers/inspector_markup.h"
#include "viewers/messages.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

using namespace markup;

/// Starts the keys of metadata that a reader keeps for its dialect, and that the file does not hold.
constexpr std::string_view readersNote = "graphstep.";

QString rangeOf(const Statistics& stats) {
    if (std::isnan(stats.min)) {
        return {};
    }
    const QString range = stats.min != stats.max
                              ? shortNumber(stats.min) + " to " + shortNumber(stats.max)
                              : (stats.count - stats.nan - stats.inf > 1 ? "all " : "= ") + shortNumber(stats.min);
    return "&nbsp; <span style='white-space:nowrap'>" + range + "</span>";
}

/// Empty before the node has run.
std::string progressText(const Snapshot& run, const Graph& graph, NodeId id) {
    const Node& node = graph.nodes[id];
    if (run.stop.node == node.name &&
        (run.stop.reason == StopReason::Error || run.stop.reason == StopReason::Unsupported)) {
        return run.stop.reason == StopReason::Error ? " · failed" : " · cannot run";
    }
    if (run.current() == &node) {
        return " · runs next";
    }
    if (std::ranges::count(run.stack, &node, &StackFrame::owner) > 0) {
        return " · is running";
    }
    const NodeProgress progress = run.progress(graph, id);
    return !progress.executed        ? ""
           : progress.durationUs > 0 ? " · ran in " + duration(progress.durationUs)
                                     : " · has run";
}

QString alarms(const Statistics& stats) {
    const auto alarm = [](std::int64_t count, const char* noun, const QColor& colour) {
        return count == 0 ? QString() : "&nbsp; <b>" + coloured(qs(groupedDigits(count)) + noun, colour) + "</b>";
    };
    return alarm(stats.nan, " NaN", Theme::colors().nan) + alarm(stats.inf, " Inf", Theme::colors().warning);
}

}  // namespace

Inspector::Inspector(QWidget* parent) : QTextBrowser(parent) {
    setObjectName("inspector");
    setFrameShape(QFrame::NoFrame);
    setOpenLinks(false);
    document()->setDocumentMargin(8);
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
        if (const std::size_t index = url.path().toUInt(); url.scheme() == "item" && index < links_.size()) {
            // Following a link rebuilds the list that holds it.
            const std::function<void()> follow = links_[index];
            follow();
        }
    });
    connect(&Theme::instance(), &Theme::changed, this, &Inspector::refresh);
}

void Inspector::setModel(ModelPointer model, ModelTotals totals) {
    model_ = std::move(model);
    totals_ = std::move(totals);
    knownTypes_ = nullptr;
    weightStatistics_.clear();
    queue_.discardAll();
    inspect({}, nullptr);
}

void Inspector::setKnownTypes(KnownTypesPointer types) {
    knownTypes_ = std::move(types);
    refresh();
}

const Statistics* Inspector::statisticsOf(const Weight::Pointer& weight) {
    // Passing a node should not read gigabytes from the disk; the tensor viewer does that on request.
    constexpr std::int64_t mostElements = 1 << 25;
    if (const auto known = weightStatistics_.find(weight); known != weightStatistics_.end()) {
        return known->second ? &*known->second : nullptr;
    }
    if (weight->availability() == Weight::Availability::Stored && weight->size() <= mostElements) {
        unreadWeights_.push_back(weight);
    }
    return nullptr;
}

void Inspector::readWeights() {
    if (unreadWeights_.empty()) {
        return;
    }
    queue_.post("weights", [this, weights = std::exchange(unreadWeights_, {})] {
        std::map<Weight::Pointer, std::optional<Statistics>> found;
        for (const Weight::Pointer& weight : weights) {
            try {
                found[weight] = statistics(weight->load());
            } catch (const Error&) {
                found[weight] = std::nullopt;  // A click on it gives the reason.
            }
        }
        return [this, found] {
            weightStatistics_.insert(found.begin(), found.end());
            refresh();
        };
    });
}

void Inspector::inspect(const GraphSelection& selection, SnapshotPointer snapshot) {
    if (selection != selection_) {
        verticalScrollBar()->setValue(0);
    }
    selection_ = selection;
    snapshot_ = std::move(snapshot);
    refresh();
}

void Inspector::refresh() {
    const int position = verticalScrollBar()->value();
    links_.clear();
    documentation_.clear();
    if (!model_) {
        clear();
        return;
    }
    setHtml(selection_.isNode()    ? nodePage(*selection_.graph, selection_.node)
            : selection_.isValue() ? valuePage(*selection_.graph, selection_.value)
                                   : modelPage());
    if (!documentation_.isEmpty()) {
        QTextCursor end(document());
        end.movePosition(QTextCursor::End);
        end.insertFragment(QTextDocumentFragment::fromMarkdown(documentation_, QTextDocument::MarkdownNoHTML));
    }
    verticalScrollBar()->setValue(position);
    readWeights();
}

QString Inspector::link(const QString& title, std::function<void()> follow) {
    links_.push_back(std::move(follow));
    return "<a style='text-decoration:none' href='item:" + QString::number(links_.size() - 1) + "'>" +
           coloured(title.left(mostLetters), Theme::colors().accent) + "</a>";
}

QString Inspector::link(const std::string& title, const GraphSelection& target) {
    return link(qs(title), [this, target] { emit linkChosen(target); });
}

QString Inspector::valueCell(const Graph& graph, ValueId id) {
    if (id == noValue) {
        return muted("not given");
    }
    const ValueInfo& info = graph.value(id);
    const ValueSummary* summary = snapshot_ ? snapshot_->summary(graph, id) : nullptr;
    const std::string type = summary != nullptr                            ? describe(*summary)
                             : knownTypes_ && knownTypes_->contains(&info) ? describe(knownTypes_->at(&info))
                             : info.type().isKnown()                       ? describe(info.type())
                                                                           : "";
    // TFLite joins the names of all the layers that it fused.
    constexpr std::size_t longestName = 72;
    QString cell = link(layout::shortened(info.name(), longestName), GraphSelection::ofValue(&graph, id)) + "&nbsp; " +
                   muted(type);
    if (const std::string meaning = describeStoredQuantization(info); !meaning.empty()) {
        cell += "&nbsp; " + muted(meaning);
    }
    if (snapshot_ && std::ranges::count(snapshot_->synthetic, info.name()) > 0) {
        cell += "&nbsp; " + coloured("generated", Theme::colors().warning);
    } else if (info.weight && info.weight->availability() != Weight::Availability::Stored) {
        cell += "&nbsp; " + coloured("not in the file", Theme::colors().warning);
    }
    const Statistics* stats = summary != nullptr ? (summary->stats ? &*summary->stats : nullptr)
                              : info.weight      ? statisticsOf(info.weight)
                                                 : nullptr;
    return stats != nullptr ? cell + rangeOf(*stats) + alarms(*stats) : cell;
}

QString Inspector::valueRows(const Graph& graph, const std::vector<ValueId>& ids,
                             const std::vector<std::string>& roles) {
    QString rows;
    for (std::size_t i = 0; i < std::min(ids.size(), mostRows); ++i) {
        rows += row(i < roles.size() && !roles[i].empty() ? roles[i] : std::to_string(i), valueCell(graph, ids[i]));
    }
    return rows + more(ids.size());
}

QString Inspector::modelPage() {
    const Graph& graph = model_->graph;
    const std::int64_t inBodies = totals_.nodes - std::ssize(graph.nodes);
    QString rows =
        row("nodes", qs(groupedDigits(model_->listedNodeCount)) +
                         (inBodies > 0 ? "&nbsp; " + muted("and " + groupedDigits(inBodies) + " in bodies") : ""));
    rows +=
        row("parameters", qs(groupedDigits(totals_.parameters)) + "&nbsp; " + muted(byteSize(totals_.parameterBytes)));
    rows += section("INPUTS") + valueRows(graph, graph.requiredInputs(), {});
    rows += section("OUTPUTS") + valueRows(graph, graph.outputs, {});
    rows += metadataRows(model_->metadata) + section("OPERATORS");
    std::vector<std::pair<std::string, std::int64_t>> operators(totals_.operators.begin(), totals_.operators.end());
    std::ranges::stable_sort(operators, [](const auto& a, const auto& b) { return a.second > b.second; });
    for (const auto& [op, count] : std::span(operators).first(std::min(operators.size(), mostRows))) {
        rows += row(groupedDigits(count), escaped(op));
    }
    return heading(fileName(model_->path), model_->format) + table(rows + more(operators.size()));
}

QString Inspector::nodePage(const Graph& graph, NodeId id) {
    const Node& node = graph.nodes[id];
    const OperatorSchema schema = schemaOf(graph, node);

    std::string state = (node.domain.empty() ? std::string(node.dialect->name) : node.domain) +
                        (node.version > 0 ? " " + versionText(*node.dialect, node.version) : "");
    state += snapshot_ ? progressText(*snapshot_, graph, id) : "";

    QString rows = row("name", escaped(node.name));
    for (const Diagnostic& diagnostic : model_->diagnostics) {
        if (diagnostic.node == node.name) {
            const ThemeColors& colors = Theme::colors();
            rows += row(name(diagnostic.severity),
                        coloured(forWindow(diagnostic.message),
                                 diagnostic.severity == Severity::Error ? colors.error : colors.text));
        }
    }
    rows += node.inputs.empty() ? "" : section("INPUTS") + valueRows(graph, node.inputs, schema.inputNames);
    rows += node.outputs.empty() ? "" : section("OUTPUTS") + valueRows(graph, node.outputs, schema.outputNames);
    rows += node.attributes.empty() && node.bodies.empty() ? "" : section("ATTRIBUTES");
    for (const Attribute& attribute : node.attributes) {
        if (const auto* tensor = std::get_if<Weight::Pointer>(&attribute.value)) {
            const QString title = qs(node.name + '.' + attribute.name);
            rows += row(attribute.name, link(qs(describe(attribute.value, 8)), [this, title, tensor = *tensor] {
                            emit attributeTensorChosen(title, tensor);
                        }));
        } else if (const auto* content = std::get_if<std::string>(&attribute.value)) {
            rows += textRow(attribute.name, *content);
        } else {
            rows += textRow(attribute.name, attributeText(node, attribute));
        }
    }
    for (const Body& body : node.bodies) {
        const std::string size = counted(std::ssize(body.graph->nodes), "node");
        rows += row(body.role,
                    body.graph->nodes.empty() ? qs(size) : link(size, GraphSelection::ofNode(body.graph.get(), 0)));
    }
    Metadata metadata = node.metadata;
    std::erase_if(metadata, [](const auto& entry) {
        return isPythonSourceKey(entry.first) || entry.first.starts_with(readersNote);
    });
    rows += pythonRows(node, model_->path) + metadataRows(metadata);
    if (!schema.documentation.empty()) {
        rows += section(link(showsDocumentation_ ? "HIDE DOCUMENTATION" : "SHOW DOCUMENTATION", [this] {
            showsDocumentation_ = !showsDocumentation_;
            refresh();
        }));
    }
    if (showsDocumentation_) {
        // Its links lead to pages that the program neither holds nor fetches.
        documentation_ =
            qs(schema.documentation).replace(QRegularExpression(R"(\[([^\]]+)\]\((\S+\.md|http)\S*\))"), "\\1");
    }
    return heading(node.op, state) + table(rows);
}

QString Inspector::valuePage(const Graph& graph, ValueId id) {
    const ValueInfo& info = graph.value(id);
    const auto nodeLink = [&](NodeId node) {
        return link(graph.nodes[node].name, GraphSelection::ofNode(&graph, node)) + "&nbsp; " +
               muted(graph.nodes[node].op);
    };
    QString rows = row("name", valueCell(graph, id));
    for (const std::string& alias : std::span(info.names).subspan(1)) {
        rows += row("also called", escaped(alias));
    }
    rows += info.declared.isKnown() ? row("declared", escaped(describe(info.declared))) : "";
    rows += info.inferred.isKnown() ? row("inferred", escaped(describe(info.inferred))) : "";
    if (const ValueSummary* summary = snapshot_ ? snapshot_->summary(graph, id) : nullptr) {
        rows += row("observed", escaped(describe(*summary)) + "&nbsp; " + muted(byteSize(summary->byteSize)));
    }
    rows += section("CONNECTIONS") + (info.producer == noNode ? "" : row("made by", nodeLink(info.producer)));
    for (const NodeId consumer : std::span(info.consumers).first(std::min(info.consumers.size(), mostRows))) {
        rows += row("used by", nodeLink(consumer));
    }
    const auto among = [id](const std::vector<ValueId>& ids) { return std::ranges::count(ids, id) > 0; };
    const char* kind = info.weight             ? "Weight"
                       : among(graph.inputs)   ? "Input"
                       : among(graph.outputs)  ? "Output"
                       : among(graph.captures) ? "Captured value"
                                               : "Value";
    return heading(kind, "of " + (graph.name.empty() ? "the graph" : graph.name)) +
           table(rows + more(info.consumers.size()));
}

}  // namespace graphstep

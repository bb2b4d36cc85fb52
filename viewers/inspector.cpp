#include "viewers/inspector.h"

#include <QRegularExpression>
#include <QScrollBar>
#include <QTextDocumentFragment>
#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "core/graph/python_source.h"
#include "core/graph/value_meaning.h"
#include "core/layout/labels.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

/// Laying out text is slow enough that a Concat of thousands must not be listed whole at every step.
constexpr std::size_t mostRows = 200;
constexpr std::size_t mostLetters = 8000;
/// Starts the keys of metadata that a reader keeps for its dialect, and that the file does not hold.
constexpr std::string_view readersNote = "graphstep.";

QString escaped(std::string_view content) {
    return qs(content.substr(0, mostLetters)).toHtmlEscaped() + (content.size() > mostLetters ? "…" : "");
}

QString muted(std::string_view content) {
    return coloured(qs(content.substr(0, mostLetters)), Theme::colors().mutedText);
}

QString heading(std::string_view title, std::string_view subtitle) {
    return "<p style='margin:0'><span style='font-size:large;font-weight:600'>" + escaped(title) + "</span>&nbsp; " +
           muted(subtitle) + "</p>";
}

QString section(const char* title) {
    return "<tr><td colspan='2' style='padding-top:7px;font-size:small;font-weight:600'>" + muted(title) + "</td></tr>";
}

QString row(std::string_view label, const QString& markup) {
    constexpr std::size_t longestUnbroken = 20;
    const QString name = label.size() > longestUnbroken ? muted(label).replace('_', "_&#8203;") : muted(label);
    return "<tr><td width='27%' style='padding-right:8px'>" + name + "</td><td>" + markup + "</td></tr>";
}

QString more(std::size_t count) {
    return count > mostRows ? row("", muted("and " + groupedDigits(std::int64_t(count - mostRows)) + " more")) : "";
}

QString codeRow(const QString& markup) {
    return "<tr><td colspan='2' bgcolor='" + Theme::colors().window.name() +
           "' style=\"padding:5px;white-space:pre-wrap;font-family:'" + monospaceFont().family() + "'\">" + markup +
           "</td></tr>";
}

/// Text of several lines is usually code, so it gets the full width and keeps its indentation.
QString textRow(std::string_view label, std::string_view content) {
    if (content.find('\n') == std::string_view::npos) {
        return row(label, escaped(content));
    }
    return "<tr><td colspan='2'>" + muted(label) + "</td></tr>" + codeRow(escaped(content));
}

QString metadataRows(const Metadata& metadata) {
    QString rows = metadata.empty() ? "" : section("METADATA");
    for (const auto& [key, content] : std::span(metadata).first(std::min(metadata.size(), mostRows))) {
        rows += textRow(key, content);
    }
    return rows + more(metadata.size());
}

/// The blamed line among its neighbours if the file is here, and otherwise as the export recorded it.
QString sourceRow(const PythonFrame& frame, const std::string& modelPath) {
    const SourceExcerpt excerpt =
        readExcerpt(frame, modelPath).value_or(SourceExcerpt{frame.line, {std::string(frame.code)}});
    std::size_t indent = std::string::npos;
    for (const std::string& line : excerpt.lines) {
        indent = std::min(indent, line.find_first_not_of(" \t"));
    }
    QStringList lines;
    for (const std::string& line : excerpt.lines) {
        const std::int64_t number = excerpt.firstLine + lines.size();
        const std::string_view code = std::string_view(line).substr(std::min(indent, line.size()));
        lines << muted(text("{} ", number)) + (number == frame.line ? "<b>" + escaped(code) + "</b>" : muted(code));
    }
    return frame.code.empty() ? "" : codeRow(lines.join("<br>"));
}

/// Innermost first, as a debugger lists a stack.
QString pythonRows(const Node& node, const std::string& modelPath) {
    const std::vector<PythonFrame> stack = pythonStackOf(node);
    const std::vector<PythonModule> modules = pythonModulesOf(node);
    QString rows;
    if (!modules.empty()) {
        const auto [path, type] = modules.back();
        rows +=
            row("module", escaped(path) + (path.empty() ? "" : "&nbsp; ") + muted(type.substr(type.rfind('.') + 1)));
    }
    const PythonFrame* blamed = stack.empty() ? nullptr : &blamedFrame(stack);
    for (std::size_t depth = 0; depth < std::min(stack.size(), mostRows); ++depth) {
        const PythonFrame& frame = stack[stack.size() - 1 - depth];
        const std::string place = text("{}:{}", frame.fileName(), frame.line);
        rows += "<tr><td colspan='2'>" + (frame.isInTorch() ? muted(place) : escaped(place)) + "&nbsp; " +
                muted(frame.function) + "</td></tr>";
        rows += &frame == blamed ? sourceRow(frame, modelPath) : "";
    }
    rows += blamed != nullptr && blamed->file != blamed->fileName() ? row("file", muted(blamed->file)) : "";
    return rows.isEmpty() ? rows : section("PYTHON") + rows;
}

QString table(const QString& rows) {
    return "<table width='100%' cellspacing='0' cellpadding='1'>" + rows + "</table>";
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
    inspect({}, nullptr);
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
    const std::string type = summary != nullptr      ? describe(*summary)
                             : info.type().isKnown() ? describe(info.type())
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
    return summary != nullptr && summary->stats ? cell + alarms(*summary->stats) : cell;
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
    QString rows = row("nodes", qs(groupedDigits(totals_.nodes)));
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
    const NodeProgress progress = snapshot_ ? snapshot_->progress(graph, id) : NodeProgress();
    std::string state = (node.domain.empty() ? std::string(node.dialect->name) : node.domain) +
                        (node.version > 0 ? " " + versionText(*node.dialect, node.version) : "");
    if (snapshot_ && snapshot_->current() == &node) {
        state += " · runs next";
    } else if (progress.executed) {
        state += progress.durationUs > 0 ? " · ran in " + duration(progress.durationUs) : " · has run";
    }

    QString rows = row("name", escaped(node.name));
    for (const Diagnostic& diagnostic : model_->diagnostics) {
        if (diagnostic.node == node.name) {
            const ThemeColors& colors = Theme::colors();
            rows += row(
                name(diagnostic.severity),
                coloured(qs(diagnostic.message), diagnostic.severity == Severity::Error ? colors.error : colors.text));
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
            rows += textRow(attribute.name, describe(attribute.value));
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
    // Its links lead to pages that the program neither holds nor fetches.
    documentation_ =
        qs(schema.documentation).replace(QRegularExpression(R"(\[([^\]]+)\]\((\S+\.md|http)\S*\))"), "\\1");
    return heading(node.op, state) + table(documentation_.isEmpty() ? rows : rows + section("DOCUMENTATION"));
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

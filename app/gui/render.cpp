#include "app/gui/render.h"

#include <QCommandLineParser>
#include <algorithm>
#include <cstdio>

#include "core/base/error.h"
#include "core/base/files_in_use.h"
#include "core/base/text.h"
#include "core/formats/document.h"
#include "core/formats/table_document.h"
#include "executors/opening.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_export.h"
#include "viewers/table/tree_export.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

void tell(std::string_view message) {
    std::fprintf(stderr, "graphstep: %s\n", printable(message).c_str());
}

std::string renderGraph(const std::string& output, const ModelPointer& model, bool expandAll,
                        const ThemeColors& colors) {
    GraphFacts facts;
    facts.setModel(model);
    const std::vector<layout::Sheet> sheets = layout::layOutModel(model, expandAll, diagramTextMeasure());
    if (std::ranges::any_of(sheets, [](const layout::Sheet& sheet) { return sheet.diagram->simpleBands > 0; })) {
        tell("Graphviz could not lay out all of the graph, so parts of it are drawn as a plain column");
    }
    return exportSheets(output, sheets, facts, Coloring::Operator, colors);
}

void render(const QStringList& arguments) {
    QCommandLineParser parser;
    parser.addOptions({{QStringList{"o", "output"}, {}, "FILE"},
                       {"expand-all", {}},
                       {"theme", {}, "THEME", "light"},
                       {"weights", {}, "FILE"},
                       {"signature", {}, "NAME"}});
    if (!parser.parse(QStringList("render") + arguments)) {
        fail(ErrorKind::InvalidInput, "{}", parser.errorText().toStdString());
    }
    if (parser.positionalArguments().size() != 1 || !parser.isSet("output")) {
        fail(ErrorKind::InvalidInput,
             "usage: render MODEL -o FILE [--expand-all] [--theme light|dark] [--weights FILE] [--signature NAME]");
    }
    const std::string theme = parser.value("theme").toStdString();
    if (theme != "light" && theme != "dark") {
        fail(ErrorKind::InvalidInput, "the theme is '{}', but must be light or dark", theme);
    }
    const std::string output = parser.value("output").toStdString();
    requireExportFormat(output);

    const ModelPointer model =
        openModel(parser.positionalArguments().front().toStdString(), parser.value("weights").toStdString(),
                  parser.value("signature").toStdString());
    const ThemeColors& colors = theme == "dark" ? Theme::dark() : Theme::light();
    const std::string remark = kindOf(*model) == DocumentKind::WeightTable
                                   ? exportTree(output, *model, *TableDocument::alone(model).tree, colors)
                                   : renderGraph(output, model, parser.isSet("expand-all"), colors);
    if (!remark.empty()) {
        tell(remark);
    }
}

}  // namespace

int runRender(const QStringList& arguments) {
    try {
        const ReadingScope wholeCommand;
        render(arguments);
        return 0;
    } catch (const std::exception& error) {
        tell(error.what());
        return 2;
    }
}

}  // namespace graphstep

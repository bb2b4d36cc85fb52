#include "app/gui/render.h"

#include <QCommandLineParser>
#include <algorithm>
#include <cstdio>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/read_model.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_export.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

void tell(std::string_view message) {
    std::fprintf(stderr, "graphstep: %s\n", printable(message).c_str());
}

void render(const QStringList& arguments) {
    QCommandLineParser parser;
    parser.addOptions({{QStringList{"o", "output"}, {}, "FILE"},
                       {"expand-all", {}},
                       {"theme", {}, "THEME", "light"},
                       {"weights", {}, "FILE"}});
    if (!parser.parse(QStringList("render") + arguments)) {
        fail(ErrorKind::InvalidInput, "{}", parser.errorText().toStdString());
    }
    if (parser.positionalArguments().size() != 1 || !parser.isSet("output")) {
        fail(ErrorKind::InvalidInput,
             "usage: render MODEL -o FILE [--expand-all] [--theme light|dark] [--weights FILE]");
    }
    const std::string theme = parser.value("theme").toStdString();
    if (theme != "light" && theme != "dark") {
        fail(ErrorKind::InvalidInput, "the theme is '{}', but must be light or dark", theme);
    }
    const std::string output = parser.value("output").toStdString();
    requireExportFormat(output);

    GraphFacts facts;
    facts.setModel(readModel(parser.positionalArguments().front().toStdString(),
                             {.weightsPath = parser.value("weights").toStdString()}));
    const std::vector<layout::Sheet> sheets =
        layout::layOutModel(facts.model, parser.isSet("expand-all"), diagramTextMeasure());
    if (std::ranges::any_of(sheets, [](const layout::Sheet& sheet) { return sheet.diagram->simpleBands > 0; })) {
        tell("Graphviz could not lay out all of the graph, so parts of it are drawn as a plain column");
    }
    const std::string remark =
        exportSheets(output, sheets, facts, Coloring::Operator, theme == "dark" ? Theme::dark() : Theme::light());
    if (!remark.empty()) {
        tell(remark);
    }
}

}  // namespace

int runRender(const QStringList& arguments) {
    try {
        render(arguments);
        return 0;
    } catch (const std::exception& error) {
        tell(error.what());
        return 2;
    }
}

}  // namespace graphstep

#include "viewers/messages.h"

#include <QRegularExpression>
#include <algorithm>
#include <vector>

namespace graphstep {
namespace {

struct Rewording {
    const char* pattern;
    const char* replacement;
};

/// Each takes in the words around its flag, so that a name from a model is left alone. The specific come first.
constexpr Rewording rewordings[] = {
    {"tensors go after --inputs", "tensors feed an open model"},
    {"goes after --weights or --inputs", "feeds an open model"},
    {"goes after --weights", "goes under Debug > Inputs"},
    {"feed it with --input NAME=FILE", "open a model first, and drop the picture on it"},
    {"with --input '.*=FILE'", "under Debug > Inputs"},
    {"name it with --weights", "choose it under File > Weights File"},
    {R"(give (it|them) with --weights)", R"(give \1 under Debug > Inputs)"},
    {"--signature opens another entry point", "it has other entry points"},
    {"with --shape( or --dim)?", "under Debug > Inputs"},
    {R"(\(--shape '.*=1,3'\))", "under Debug > Inputs"},
    {"--map map.json, a file", "a map under Change Comparison, a JSON file"},
    {"with --map", "in a map, under Change Comparison"},
    {"with --outputs", "under Change Comparison"},
    {"with --samples or --inputs", "as the comparison's samples or inputs"},
    {"with --samples", "as the comparison's samples"},
    {"what --max-widened allows", "the most that you allowed"},
    {"; 'graphstep debug --memory' sets it, and ", "; "},
    {"the same --seed", "the same seed"},
    {"with --trace-tensors", "with its tensors"},
    {"run --break-on nan", "a run with Stop at NaN"},
    {"diff with --engine-b says", "File > Engines > Check says"},
    {"with --engine-b alone", "with an engine for B alone"},
};

}  // namespace

QString forWindow(std::string_view message) {
    QString content = QString::fromUtf8(message);
    if (content.contains("--")) {
        for (const auto& [pattern, replacement] : rewordings) {
            content.replace(QRegularExpression(pattern), replacement);
        }
    }
    return content;
}

QString sentence(std::string_view message) {
    const QString content = forWindow(message);
    // A file or a node that opens the message must keep its spelling.
    const QString first = content.section(' ', 0, 0);
    const bool isWord = std::ranges::all_of(first, [](QChar letter) { return letter.isLower(); });
    return isWord ? content.left(1).toUpper() + content.mid(1) : content;
}

}  // namespace graphstep

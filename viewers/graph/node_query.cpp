#include "viewers/graph/node_query.h"

#include <QRegularExpression>
#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/python_source.h"
#include "viewers/graph/diagram_style.h"

namespace graphstep {
namespace {

bool sameLetter(char raw, char lower) {
    return (raw >= 'A' && raw <= 'Z' ? char(raw - 'A' + 'a') : raw) == lower;
}

/// Part of a text, or a regular expression between slashes.
class Pattern {
public:
    Pattern() = default;
    explicit Pattern(const QString& word) : lower_(toLower(word.toStdString())) {
        // Names are full of slashes, so "/attn/" must find that scope; as an expression it does.
        if (word.size() > 2 && word.startsWith('/') && word.endsWith('/')) {
            expression_.emplace(word.mid(1, word.size() - 2), QRegularExpression::CaseInsensitiveOption);
            if (!expression_->isValid()) {
                fail(ErrorKind::InvalidInput, "{}", expression_->errorString().toStdString());
            }
        }
    }

    [[nodiscard]] bool isIn(std::string_view text) const {
        if (expression_) {
            return expression_->match(toQt(text)).hasMatch();
        }
        return lower_.empty() || !std::ranges::search(text, lower_, sameLetter).empty();
    }
    [[nodiscard]] bool is(std::string_view text) const {
        return expression_ ? isIn(text) : std::ranges::equal(text, lower_, sameLetter);
    }

private:
    std::string lower_;
    std::optional<QRegularExpression> expression_;
};

QString withoutPunctuation(QString list) {
    return list.remove(' ').remove('[').remove(']').remove('"');
}

class Term {
public:
    explicit Term(const QString& word) {
        const QString prefix = word.section(':', 0, 0).toLower();
        const QString rest = word.section(':', 1);
        const qsizetype field = word.contains(':') ? QStringList{"op", "dtype", "shape", "attr"}.indexOf(prefix) : -1;
        field_ = Field(field + 1);
        if (field_ == Field::Shape) {
            static const QRegularExpression separator(QStringLiteral("[,×]|(?<=[0-9?*])x|x(?=[0-9?*])"));
            for (const QString& extent : withoutPunctuation(rest).split(separator, Qt::SkipEmptyParts)) {
                extents_.push_back(toLower(extent.toStdString()));
            }
        } else if (field_ == Field::Attribute) {
            pattern_ = Pattern(rest.section('=', 0, 0));
            if (const QString wanted = rest.section('=', 1); !wanted.isEmpty()) {
                attributeValue_.emplace(wanted.startsWith('/') ? wanted : withoutPunctuation(wanted));
            }
        } else {
            pattern_ = Pattern(field_ == Field::Name ? word : rest);
            line_ = field_ == Field::Name ? PythonLine::parse(word.toStdString()) : std::nullopt;
        }
    }

    [[nodiscard]] bool matches(const GraphFacts& facts, const Graph& graph, ValueId value) const {
        switch (field_) {
            case Field::Name:
                return isNamed(graph.value(value));
            case Field::Dtype:
                return pattern_.is(name(facts.type(graph, value).dtype));
            case Field::Shape:
                return hasExtents(facts.type(graph, value));
            default:
                return false;
        }
    }

    [[nodiscard]] bool matches(const GraphFacts& facts, const Graph& graph, const Node& node) const {
        if (line_ && line_->made(node)) {
            return true;
        }
        if (field_ == Field::Op) {
            return pattern_.isIn(node.op);
        }
        if (field_ == Field::Attribute) {
            return std::ranges::any_of(node.attributes, [&](const Attribute& attribute) {
                return pattern_.isIn(attribute.name) &&
                       (!attributeValue_ ||
                        attributeValue_->is(withoutPunctuation(toQt(describe(attribute.value))).toStdString()));
            });
        }
        const auto isNamedWeight = [&](ValueId input) {
            return input != noValue && graph.value(input).weight && isNamed(graph.value(input));
        };
        if (field_ == Field::Name &&
            (pattern_.isIn(node.name) || pattern_.isIn(node.op) || std::ranges::any_of(node.inputs, isNamedWeight))) {
            return true;
        }
        return std::ranges::any_of(node.outputs,
                                   [&](ValueId output) { return output != noValue && matches(facts, graph, output); });
    }

private:
    enum class Field : std::uint8_t { Name, Op, Dtype, Shape, Attribute };

    [[nodiscard]] bool isNamed(const ValueInfo& value) const {
        return std::ranges::any_of(value.names, [&](const std::string& valueName) { return pattern_.isIn(valueName); });
    }

    [[nodiscard]] bool hasExtents(const TypeInfo& type) const {
        const auto fits = [](const Dimension& dimension, const std::string& wanted) {
            return wanted == "*" || (wanted == "?" && !dimension.isFixed()) || toLower(describe(dimension)) == wanted;
        };
        return type.dims &&
               (extents_.empty() ? type.dims->empty() : !std::ranges::search(*type.dims, extents_, fits).empty());
    }

    Field field_;
    Pattern pattern_;
    std::optional<PythonLine> line_;
    std::optional<Pattern> attributeValue_;
    std::vector<std::string> extents_;
};

}  // namespace

std::vector<GraphSelection> searchModel(const GraphFacts& facts, const QString& query) {
    std::vector<Term> terms;
    for (const QString& word : query.split(' ', Qt::SkipEmptyParts)) {
        terms.emplace_back(word);
    }
    std::vector<GraphSelection> found;
    if (terms.empty() || !facts.model) {
        return found;
    }
    std::set<const Graph*> searched;
    for (const Graph* graph : allGraphs(facts.model->graph)) {
        if (!searched.insert(graph).second) {
            continue;
        }
        const auto matchesAll = [&](const auto& candidate) {
            return std::ranges::all_of(terms, [&](const Term& term) { return term.matches(facts, *graph, candidate); });
        };
        for (const ValueId input : graph->requiredInputs()) {
            if (matchesAll(input)) {
                found.push_back(GraphSelection::ofValue(graph, input));
            }
        }
        for (NodeId id = 0; id < std::ssize(graph->nodes); ++id) {
            if (matchesAll(graph->nodes[id])) {
                found.push_back(GraphSelection::ofNode(graph, id));
            }
        }
    }
    return found;
}

}  // namespace graphstep

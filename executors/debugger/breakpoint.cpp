#include "executors/debugger/breakpoint.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/summary.h"

namespace graphstep {
namespace {

constexpr std::size_t npos = std::string_view::npos;
using Figure = Condition::Figure;
using Relation = Condition::Relation;

struct FigureRow {
    Figure figure;
    std::string_view name;
    double (*of)(const Statistics&);
};

/// An infinity is larger than any threshold, and "absmax > 65504" is how users look for one.
double largestMagnitude(const Statistics& stats) {
    return stats.inf > 0 ? std::numeric_limits<double>::infinity() : stats.absMax();
}

constexpr FigureRow figures[] = {
    {Figure::Min, "min", [](const Statistics& stats) { return stats.min; }},
    {Figure::Max, "max", [](const Statistics& stats) { return stats.max; }},
    {Figure::AbsMax, "absmax", largestMagnitude},
    {Figure::Mean, "mean", [](const Statistics& stats) { return stats.mean; }},
    {Figure::Deviation, "std", [](const Statistics& stats) { return stats.deviation; }},
    {Figure::NaN, "nan", [](const Statistics& stats) { return double(stats.nan); }},
    {Figure::Inf, "inf", [](const Statistics& stats) { return double(stats.inf); }},
    {Figure::Zeros, "zeros", [](const Statistics& stats) { return double(stats.zeros); }},
};

struct RelationRow {
    Relation relation;
    std::string_view name;
    bool (*holds)(double, double);
};

constexpr RelationRow relations[] = {
    {Relation::Less, "<", [](double a, double b) { return a < b; }},
    {Relation::LessEqual, "<=", [](double a, double b) { return a <= b; }},
    {Relation::Equal, "==", [](double a, double b) { return a == b; }},
    {Relation::NotEqual, "!=", [](double a, double b) { return a != b; }},
    {Relation::GreaterEqual, ">=", [](double a, double b) { return a >= b; }},
    {Relation::Greater, ">", [](double a, double b) { return a > b; }},
};

const FigureRow& rowOf(Figure figure) {
    return *std::ranges::find(figures, figure, &FigureRow::figure);
}

const RelationRow& rowOf(Relation relation) {
    return *std::ranges::find(relations, relation, &RelationRow::relation);
}

void addClause(std::string_view clause, Breakpoint& breakpoint) {
    const std::size_t begin = std::min(clause.find_first_of("<>=!"), clause.size());
    const std::size_t end = std::min(clause.find_first_not_of("<>=!", begin), clause.size());
    const std::string_view word = trim(clause.substr(0, begin));
    const auto* relation = std::ranges::find(relations, clause.substr(begin, end - begin), &RelationRow::name);
    const auto* figure = std::ranges::find(figures, word, &FigureRow::name);
    const std::optional<double> threshold = parseReal(clause.substr(end));
    const std::optional<std::int64_t> count = parseInteger(clause.substr(end));
    if (word == "iteration" && relation != std::end(relations) && relation->relation == Relation::Equal && count >= 0 &&
        !breakpoint.iteration) {
        breakpoint.iteration = count;
    } else if (figure != std::end(figures) && relation != std::end(relations) && threshold && !breakpoint.condition) {
        breakpoint.condition = {figure->figure, relation->relation, *threshold};
    } else {
        fail(ErrorKind::InvalidInput,
             "'{}' cannot be used as a condition. A breakpoint takes one 'iteration == N' and one test such as 'absmax "
             "> "
             "65504', on min, max, absmax, mean, std, nan, inf or zeros",
             trim(clause));
    }
}

bool needsQuotes(std::string_view node) {
    return node == "nan" || node == "inf" || node == "if" || node.starts_with("op:") || node.starts_with('"') ||
           node.find(' ') != npos;
}

}  // namespace

bool Condition::holds(const Statistics& stats) const {
    return rowOf(relation).holds(rowOf(figure).of(stats), threshold);
}

Breakpoint parseBreakpoint(std::string_view source) {
    source = trim(source);
    Breakpoint breakpoint;
    std::string_view rest;
    if (const std::size_t close = source.rfind('"'); source.starts_with('"') && close > 0) {
        breakpoint.node = source.substr(1, close - 1);
        rest = trim(source.substr(close + 1));
    } else {
        const std::size_t end = source.starts_with("if ") ? 0 : std::min(source.find(" if "), source.size());
        const std::string_view target = trim(source.substr(0, end));
        rest = trim(source.substr(end));
        if (target == "nan" || target == "inf") {
            breakpoint.trigger = target == "nan" ? Breakpoint::Trigger::NaN : Breakpoint::Trigger::Inf;
        } else if (target.starts_with("op:")) {
            breakpoint.op = trim(target.substr(3));
        } else if (target.find_first_of("<>") != npos &&
                   std::ranges::count(figures, trim(target.substr(0, target.find_first_of("<>"))), &FigureRow::name)) {
            addClause(target, breakpoint);
        } else {
            breakpoint.node = target;
        }
    }
    if (!rest.empty() && !rest.starts_with("if ")) {
        fail(ErrorKind::InvalidInput, "'{}' follows the node's name, where only 'if' and a condition can", rest);
    }
    for (std::size_t begin = 3; begin < rest.size();) {
        const std::size_t end = std::min(rest.find(" and ", begin), rest.size());
        addClause(rest.substr(begin, end - begin), breakpoint);
        begin = end + 5;
    }
    if (breakpoint == Breakpoint{}) {
        fail(ErrorKind::InvalidInput,
             "a breakpoint needs a node, op:TYPE, nan, inf or a condition such as 'if absmax > 65504'");
    }
    return breakpoint;
}

std::string describe(const Breakpoint& breakpoint) {
    std::vector<std::string> words;
    if (breakpoint.trigger != Breakpoint::Trigger::None) {
        words.emplace_back(breakpoint.trigger == Breakpoint::Trigger::NaN ? "nan" : "inf");
    } else if (!breakpoint.node.empty()) {
        words.push_back(needsQuotes(breakpoint.node) ? '"' + breakpoint.node + '"' : breakpoint.node);
    } else if (!breakpoint.op.empty()) {
        words.push_back("op:" + breakpoint.op);
    }
    if (breakpoint.iteration) {
        words.push_back(text("if iteration == {}", *breakpoint.iteration));
    }
    if (const std::optional<Condition>& condition = breakpoint.condition) {
        words.push_back(text("{} {} {} {}", breakpoint.iteration ? "and" : "if", rowOf(condition->figure).name,
                             rowOf(condition->relation).name, condition->threshold));
    }
    return join(words, " ");
}

}  // namespace graphstep

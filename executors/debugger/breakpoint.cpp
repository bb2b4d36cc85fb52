#include "executors/debugger/breakpoint.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/summary.h"

namespace graphstep {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::array<std::string_view, 8> figureNames{"min", "max", "absmax", "mean", "std", "nan", "inf", "zeros"};
constexpr std::array<std::string_view, 6> relationNames{"<", "<=", "==", "!=", ">=", ">"};

void addClause(std::string_view clause, Breakpoint& breakpoint) {
    const std::size_t begin = std::min(clause.find_first_of("<>=!"), clause.size());
    const std::size_t end = std::min(clause.find_first_not_of("<>=!", begin), clause.size());
    const std::string_view word = trim(clause.substr(0, begin));
    const auto* relation = std::ranges::find(relationNames, clause.substr(begin, end - begin));
    const auto* figure = std::ranges::find(figureNames, word);
    const std::optional<double> threshold = parseReal(clause.substr(end));
    const std::optional<std::int64_t> count = parseInteger(clause.substr(end));
    if (word == "iteration" && relation != relationNames.end() && *relation == "==" && count >= 0 &&
        !breakpoint.iteration) {
        breakpoint.iteration = count;
    } else if (figure != figureNames.end() && relation != relationNames.end() && threshold && !breakpoint.condition) {
        breakpoint.condition = {Condition::Figure(figure - figureNames.begin()),
                                Condition::Relation(relation - relationNames.begin()), *threshold};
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
    // An infinity is larger than any threshold, and "absmax > 65504" is how users look for one.
    const double absMax = stats.inf > 0 ? std::numeric_limits<double>::infinity() : stats.absMax();
    const std::array figures{stats.min,         stats.max,          absMax,
                             stats.mean,        stats.deviation,    double(stats.nan),
                             double(stats.inf), double(stats.zeros)};
    const double x = figures[std::size_t(figure)];
    const std::array outcomes{(x < threshold), x <= threshold, x == threshold,
                              x != threshold,  x >= threshold, (x > threshold)};
    return outcomes[std::size_t(relation)];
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
                   std::ranges::count(figureNames, trim(target.substr(0, target.find_first_of("<>"))))) {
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
        words.push_back(text("{} {} {} {}", breakpoint.iteration ? "and" : "if",
                             figureNames[std::size_t(condition->figure)],
                             relationNames[std::size_t(condition->relation)], condition->threshold));
    }
    return join(words, " ");
}

}  // namespace graphstep

#include "app/cli/debug_console.h"

#include <algorithm>

#include "app/cli/console.h"
#include "app/cli/tensor_text.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files.h"
#include "core/graph/dialect.h"
#include "core/graph/model_lookup.h"
#include "core/graph/python_source.h"
#include "executors/inputs/given_values.h"

namespace graphstep::cli {
namespace {

constexpr std::size_t npos = std::string_view::npos;
using Rows = std::vector<std::vector<std::string>>;

std::string unquoted(std::string_view word) {
    word = trim(word);
    return std::string(word.size() > 1 && word.starts_with('"') && word.ends_with('"') ? word.substr(1, word.size() - 2)
                                                                                       : word);
}

/// Splits "TENSOR[0, 1] some file.npy". A tensor's name with spaces in it needs double quotes.
std::pair<std::string_view, std::string> splitOperands(std::string_view operands, std::string_view usage) {
    std::size_t at = operands.starts_with('"') ? operands.find('"', 1) : 0;
    for (int depth = 0; at < operands.size() && (operands[at] != ' ' || depth > 0); ++at) {
        depth += operands[at] == '[' ? 1 : operands[at] == ']' ? -1 : 0;
    }
    if (at >= operands.size()) {
        fail(ErrorKind::InvalidInput, "write: {}", usage);
    }
    const std::string_view rest = trim(operands.substr(at));
    return {operands.substr(0, at), unquoted(rest.substr(rest.starts_with("= ") ? 2 : 0))};
}

std::int64_t countOf(std::string_view word) {
    const std::optional<std::int64_t> count = parseInteger(word);
    if (!count || *count < 0) {
        fail(ErrorKind::InvalidInput, "'{}' is not a whole number of 0 or more", word);
    }
    return *count;
}

std::string signatureOf(const Graph& graph, const Node& node) {
    const auto names = [&](const std::vector<ValueId>& ids) {
        std::vector<std::string> list;
        for (const ValueId id : ids) {
            list.push_back(id != noValue ? graph.value(id).name() : "-");
        }
        return join(list, ", ");
    };
    return text("{}: {} = {}({})", node.name, names(node.outputs), node.op, names(node.inputs));
}

bool isTensorName(const Session& session, const std::string& name) {
    return std::ranges::any_of(allGraphs(session.model().graph),
                               [&](const Graph* graph) { return graph->findValue(name) != noValue; });
}

}  // namespace

struct DebugConsole::Command {
    enum class Operand : std::uint8_t { Other, Node, Tensor };

    std::string_view name;
    std::string_view alias;
    std::string_view operands;
    std::string_view help;
    std::function<void(DebugConsole&, std::string_view)> run;
    Operand completes = Operand::Other;
};

std::span<const DebugConsole::Command> DebugConsole::commands() {
    using enum Command::Operand;
    const auto moving = [](Motion motion) {
        return [motion](DebugConsole& console, std::string_view count) { console.move(motion, count); };
    };
    static const std::vector<Command> all{
        {"continue", "c", "", "run to a breakpoint, a failure or the end; Ctrl+C pauses", moving(Motion::Continue)},
        {"step", "s", "[N]", "run one node, going into its body", moving(Motion::Into)},
        {"next", "n", "[N]", "run one node with all its bodies", moving(Motion::Over)},
        {"finish", "fin", "", "run until the node that owns this body has finished", moving(Motion::Out)},
        {"back", "", "[N]", "undo one node", moving(Motion::Back)},
        {"until", "u", "NODE", "run to a node", &DebugConsole::until, Node},
        {"goto", "", "STEP", "move to any step that has run", &DebugConsole::seek},
        {"restart", "", "", "forget the run and its edits", &DebugConsole::restart},
        {"break", "b", "WHAT [if TEST]",
         "WHAT: a node, FILE.py:LINE, op:TYPE, nan or inf. TEST: iteration == 2, absmax > 65504",
         &DebugConsole::addBreakpoint, Node},
        {"delete", "d", "[N]", "remove one breakpoint, or all", &DebugConsole::deleteBreakpoint},
        {"where", "bt", "", "show the call stack", &DebugConsole::where},
        {"info", "i", "[NODE|breakpoints]", "show a node (the next by default) with its tensors",
         &DebugConsole::showInfo, Node},
        {"print", "p", "TENSOR[SLICE]", "show values; TENSOR@2 is the value in iteration 2", &DebugConsole::printValue,
         Tensor},
        {"watch", "", "TENSOR[SLICE]", "show a tensor at every stop", &DebugConsole::watch, Tensor},
        {"unwatch", "", "[TENSOR]", "remove one watch, or all", &DebugConsole::unwatch, Tensor},
        {"explain", "why", "[TENSOR]", "follow a NaN or an infinity back to its cause", &DebugConsole::explain, Tensor},
        {"save", "", "TENSOR F.npy", "write a tensor", &DebugConsole::save, Tensor},
        {"set", "", "TENSOR F.npy|NUMBER", "replace a tensor or TENSOR[SLICE], and forget the steps after here",
         &DebugConsole::set, Tensor},
        {"supply", "", "F.npz", "take the next node's outputs from a dump instead of running it",
         &DebugConsole::supply},
        {"trace", "", "F.json", "write the steps so far", &DebugConsole::trace},
        {"help", "h", "", "list the commands", &DebugConsole::help},
        {"quit", "q", "", "leave", [](DebugConsole& console, std::string_view) { console.hasQuit_ = true; }},
    };
    return all;
}

const DebugConsole::Command& DebugConsole::commandNamed(std::string_view word) {
    std::vector<std::string> names;
    for (const Command& command : commands()) {
        if (word == command.name || word == command.alias) {
            return command;
        }
        names.emplace_back(command.name);
    }
    const std::string hint = suggestion(word, names);
    fail(ErrorKind::InvalidInput, "there is no command '{}'{}", word, hint.empty() ? "; 'help' lists them" : hint);
}

bool DebugConsole::execute(std::string_view line) {
    line = trim(line);
    if (!line.empty() && !line.starts_with('#')) {
        const std::size_t space = std::min(line.find_first_of(" \t"), line.size());
        try {
            const Command& command = commandNamed(line.substr(0, space));
            if (space == line.size() && !command.operands.empty() && !command.operands.starts_with('[')) {
                fail(ErrorKind::InvalidInput, "write: {} {}", command.name, command.operands);
            }
            command.run(*this, trim(line.substr(space)));
        } catch (const Error& error) {
            printError(error.what());
        }
    }
    return !hasQuit_;
}

std::vector<std::string> DebugConsole::candidates(std::string_view before) const {
    before = trim(before);
    std::vector<std::string> words;
    for (const Command& command : commands()) {
        if (before.empty()) {
            words.emplace_back(command.name);
        } else if (command.completes != Command::Operand::Other &&
                   (before == command.name || before == command.alias)) {
            words = command.completes == Command::Operand::Node ? nodeNames(session_.model())
                                                                : valueNames(session_.model());
        }
    }
    return words;
}

DebugConsole::Reference DebugConsole::resolve(std::string_view expression) {
    // Names may hold brackets and @ themselves, so a suffix is split off only while the whole is no name.
    Reference reference;
    std::string name = unquoted(expression);
    if (const std::size_t open = name.rfind('[');
        name.ends_with(']') && open != npos && !isTensorName(session_, name)) {
        reference.subscript = name.substr(open + 1, name.size() - open - 2);
        name = unquoted(name.substr(0, open));
    }
    std::optional<std::int64_t> iteration;
    if (const std::size_t at = name.rfind('@'); at != npos && !isTensorName(session_, name)) {
        iteration = parseInteger(name.substr(at + 1));
        name = iteration ? unquoted(name.substr(0, at)) : name;
    }
    reference.info = &session_.findValue(name);
    reference.isLatest = !iteration;
    if (iteration) {
        const std::vector<Occurrence> all = session_.occurrences(*reference.info);
        const auto found = std::find_if(all.rbegin(), all.rend(), [&](const Occurrence& occurrence) {
            const auto loop = std::find_if(occurrence.frames.rbegin(), occurrence.frames.rend(),
                                           [](const FrameRecord& frame) { return frame.iteration.has_value(); });
            return loop != occurrence.frames.rend() && loop->iteration == iteration;
        });
        reference.value = session_.value(*reference.info, found != all.rend() ? all.rend() - found - 1 : all.size());
    } else {
        reference.value = session_.value(*reference.info);
    }
    if (reference.value.isAbsent()) {
        fail(ErrorKind::InvalidInput, "'{}' has no value {}", name,
             iteration ? text("in iteration {}", *iteration) : "yet");
    }
    return reference;
}

Value DebugConsole::evaluate(std::string_view expression) {
    const Reference reference = resolve(expression);
    if (!reference.subscript) {
        return reference.value;
    }
    if (reference.value.isTensor()) {
        return subscripted(reference.value.tensor(), *reference.subscript);
    }
    const std::int64_t item = countOf(*reference.subscript);
    if (item >= std::ssize(reference.value.items())) {
        fail(ErrorKind::InvalidInput, "a {} has no item {}", describe(reference.value), item);
    }
    return reference.value.items()[item];
}

void DebugConsole::showPosition() const {
    const SnapshotPointer snapshot = session_.snapshot();
    const StackFrame& frame = snapshot->stack.back();
    if (frame.node == nullptr) {
        print("Finished after " + counted(snapshot->cursor, "step"));
        return;
    }
    const std::string iteration = frame.iteration ? text(", iteration {}", *frame.iteration) : "";
    print(text("[step {}{}] next: {}", snapshot->cursor, iteration, signatureOf(*frame.graph, *frame.node)));
    if (const std::string source = describePythonSource(*frame.node); !source.empty()) {
        const std::string_view code = blamedFrame(pythonStackOf(*frame.node)).code;
        print(text("    at {}{}{}", source, code.empty() ? "" : ": ", code));
    }
}

void DebugConsole::showSummary(std::string_view expression) {
    const ValueSummary summary = summarize(evaluate(expression));
    print(text("{} = {}  {}", expression, describe(summary), figuresOf(summary)));
}

void DebugConsole::showStop(const Stop& stop) {
    if (stop.reason == StopReason::Error || stop.reason == StopReason::Unsupported) {
        print("Failed: " + stop.message);
    } else if (stop.reason == StopReason::NaN || stop.reason == StopReason::Inf) {
        print(text("{} at {}: {}", stop.reason == StopReason::NaN ? "NaN" : "Infinity", stop.node, stop.message));
    } else if (stop.reason == StopReason::Breakpoint) {
        print(text("Stopped at {} by {}", stop.node, stop.message));
    } else if (stop.reason == StopReason::Paused) {
        print("Paused");
    }
    showPosition();
    for (const std::string& expression : watches_) {
        try {
            showSummary(expression);
        } catch (const Error& error) {
            print(error.what());
        }
    }
}

void DebugConsole::move(Motion motion, std::string_view count) {
    Stop stop{.reason = StopReason::Step};
    {
        Progress progress;
        for (std::int64_t left = count.empty() ? 1 : countOf(count); left > 0 && stop.reason == StopReason::Step;
             --left) {
            stop = session_.advance(motion, progress.control());
        }
    }
    showStop(stop);
}

void DebugConsole::until(std::string_view node) {
    const Stop stop = session_.runTo(*requireNode(session_.model(), unquoted(node)).node, Progress().control());
    showStop(stop);
}

void DebugConsole::seek(std::string_view step) {
    if (countOf(step) > session_.stepCount()) {
        fail(ErrorKind::InvalidInput, "step {} is outside the [0, {}] that have run", step, session_.stepCount());
    }
    showStop(session_.seek(countOf(step)));
}

void DebugConsole::restart(std::string_view) {
    session_.restart();
    showStop({});
}

void DebugConsole::addBreakpoint(std::string_view rule) {
    const Breakpoint breakpoint = parseBreakpoint(rule);
    const Model& model = session_.model();
    // A node inside an operator's definition, "Parent/Op#3", exists only once the run has been there.
    const bool mayBeDefined = breakpoint.node.find('#') != npos &&
                              findNode(model, breakpoint.node.substr(0, breakpoint.node.rfind('/'))).node != nullptr;
    if (!breakpoint.node.empty() && !mayBeDefined) {
        requireNodeOrLine(model, breakpoint.node);
    }
    if (!breakpoint.op.empty()) {
        requireOperator(model, breakpoint.op);
    }
    breakpoints_.push_back(breakpoint);
    breakpointNumbers_.push_back(++lastBreakpointNumber_);
    session_.setBreakpoints(breakpoints_);
    print(text("Breakpoint {}: {}", lastBreakpointNumber_, describe(breakpoint)));
}

void DebugConsole::deleteBreakpoint(std::string_view number) {
    if (number.empty()) {
        breakpoints_.clear();
        breakpointNumbers_.clear();
    } else if (const auto found = std::ranges::find(breakpointNumbers_, countOf(number));
               found != breakpointNumbers_.end()) {
        breakpoints_.erase(breakpoints_.begin() + (found - breakpointNumbers_.begin()));
        breakpointNumbers_.erase(found);
    } else {
        fail(ErrorKind::InvalidInput, "there is no breakpoint {}", number);
    }
    session_.setBreakpoints(breakpoints_);
}

void DebugConsole::where(std::string_view) {
    const SnapshotPointer snapshot = session_.snapshot();
    Rows rows;
    for (auto frame = snapshot->stack.rbegin(); frame != snapshot->stack.rend(); ++frame) {
        const std::string body =
            frame->owner == nullptr ? "the main graph" : text("{} of {}", frame->role, frame->owner->name);
        rows.push_back({text("#{}", rows.size()),
                        frame->node != nullptr ? text("{} ({})", frame->node->name, frame->node->op) : "at the end",
                        "in " + body + (frame->iteration ? text(", iteration {}", *frame->iteration) : "")});
    }
    printTable(rows);
}

void DebugConsole::showInfo(std::string_view what) {
    Rows rows;
    const SnapshotPointer snapshot = session_.snapshot();
    if (what == "breakpoints") {
        for (std::size_t i = 0; i < breakpoints_.size(); ++i) {
            rows.push_back({std::to_string(breakpointNumbers_[i]), describe(breakpoints_[i])});
        }
    } else if (const auto [graph, node] = what.empty() ? NodeLocation{snapshot->stack.back().graph, snapshot->current()}
                                                       : requireNode(session_.model(), unquoted(what));
               node != nullptr) {
        print(text("{} ({} {})", node->name, node->dialect->name, describeOperator(*node)));
        for (const PythonFrame& frame : pythonStackOf(*node)) {
            rows.push_back({"python", text("{}:{}", frame.file, frame.line), std::string(frame.code)});
        }
        for (const Attribute& attribute : node->attributes) {
            rows.push_back({"attribute", attribute.name, describe(attribute.value, 16)});
        }
        for (const auto& [role, ids] : {std::pair("input", &node->inputs), std::pair("output", &node->outputs)}) {
            for (const ValueId id : *ids) {
                if (const ValueSummary* summary = snapshot->summary(*graph, id)) {
                    rows.push_back({role, graph->value(id).name(), describe(*summary), figuresOf(*summary)});
                } else if (id != noValue) {
                    rows.push_back({role, graph->value(id).name(), describe(graph->value(id).type()),
                                    graph->value(id).weight ? "weight" : "not computed"});
                }
            }
        }
    }
    printTable(rows.empty() ? Rows{{"nothing to show"}} : rows);
}

void DebugConsole::printValue(std::string_view expression) {
    showSummary(expression);
    const Value value = evaluate(expression);
    if (value.isTensor()) {
        std::ranges::for_each(gridOf(value.tensor()), print);
        return;
    }
    Rows rows;
    for (const Value& item : value.items()) {
        rows.push_back({text("[{}]", rows.size()), describe(item), figuresOf(summarize(item))});
    }
    printTable(rows);
}

void DebugConsole::watch(std::string_view expression) {
    const std::string whole = unquoted(expression);
    static_cast<void>(session_.findValue(
        isTensorName(session_, whole) ? whole : unquoted(whole.substr(0, whole.find_first_of("[@")))));
    watches_.emplace_back(expression);
    print(text("Watching {}", expression));
}

void DebugConsole::unwatch(std::string_view expression) {
    if (std::erase_if(watches_,
                      [&](const std::string& watched) { return expression.empty() || watched == expression; }) == 0) {
        fail(ErrorKind::InvalidInput, "'{}' is not watched", expression);
    }
}

void DebugConsole::explain(std::string_view tensor) {
    std::vector<const ValueInfo*> suspects;
    if (!tensor.empty()) {
        suspects.push_back(resolve(tensor).info);
    } else if (session_.cursor() > 0) {
        for (const OutputRecord& output : session_.step(session_.cursor() - 1).outputs) {
            suspects.push_back(&session_.findValue(output.name));
        }
    }
    for (const ValueInfo* suspect : suspects) {
        if (const std::optional<Explanation> found = session_.explain(*suspect)) {
            print(found->step ? text("{} (step {}) makes it in '{}': {}", found->node, *found->step, found->tensor,
                                     found->message)
                              : found->message);
            return;
        }
    }
    print(text("{} no NaN and no infinity",
               tensor.empty() ? "The last step's outputs hold" : std::string(tensor) + " holds"));
}

void DebugConsole::save(std::string_view operands) {
    const auto [expression, path] = splitOperands(operands, "save TENSOR F.npy");
    const Value value = evaluate(expression);
    if (path.ends_with(".npz")) {
        writeNpz(path, {{unquoted(expression), value}});
    } else {
        writeNpy(path, value.tensor());
    }
    print(text("Saved {} to {}", describe(value), path));
}

void DebugConsole::set(std::string_view operands) {
    const auto [expression, source] = splitOperands(operands, "set TENSOR F.npy, or set TENSOR[SLICE] NUMBER");
    const Reference target = resolve(expression);
    if (!target.isLatest) {
        fail(ErrorKind::InvalidInput, "only a tensor's latest value can be replaced; go back to that iteration first");
    }
    if (target.subscript || parseReal(source) || source == "true" || source == "false") {
        session_.replace(*target.info, withElements(target.value.tensor(), target.subscript.value_or(""), source));
    } else {
        session_.replace(*target.info, readReplacement(source, *target.info).tensor());
    }
    showSummary(target.info->name());
}

void DebugConsole::supply(std::string_view path) {
    const StackFrame frame = session_.snapshot()->stack.back();
    if (frame.node == nullptr) {
        fail(ErrorKind::InvalidInput, "the run has finished");
    }
    showStop(session_.supply(readOutputs(unquoted(path), *frame.graph, *frame.node)));
}

void DebugConsole::trace(std::string_view path) {
    session_.exportTrace(unquoted(path), {}, Progress().control());
    print(text("Wrote {} to {}", counted(session_.stepCount(), "step"), path));
}

void DebugConsole::help(std::string_view) {
    Rows rows;
    for (const Command& command : commands()) {
        rows.push_back(
            {text("{} {}", command.name, command.operands), std::string(command.alias), std::string(command.help)});
    }
    printTable(rows);
}

}  // namespace graphstep::cli

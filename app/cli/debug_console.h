#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executors/session.h"

namespace graphstep::cli {

/// The commands of `graphstep debug`, apart from how their lines are read.
class DebugConsole {
public:
    explicit DebugConsole(Session& session) : session_(session) {}

    /// False after `quit`. A command that fails prints why, and leaves the run as it was.
    bool execute(std::string_view line);
    /// The words that could stand after `before` on a line.
    [[nodiscard]] std::vector<std::string> candidates(std::string_view before) const;
    void showPosition() const;

private:
    struct Command;
    /// A tensor as the user names it: NAME, NAME@ITERATION, either with a subscript.
    struct Reference {
        const ValueInfo* info = nullptr;
        Value value;
        std::optional<std::string> subscript;
        bool isLatest = true;
    };

    [[nodiscard]] static std::span<const Command> commands();
    [[nodiscard]] static const Command& commandNamed(std::string_view word);
    [[nodiscard]] Reference resolve(std::string_view expression);
    [[nodiscard]] Value evaluate(std::string_view expression);
    void move(Motion motion, std::string_view count);
    void showStop(const Stop& stop);
    void showSummary(std::string_view expression);

    void addBreakpoint(std::string_view rule);
    void deleteBreakpoint(std::string_view number);
    void until(std::string_view node);
    void seek(std::string_view step);
    void restart(std::string_view);
    void where(std::string_view);
    void showInfo(std::string_view what);
    void printValue(std::string_view expression);
    void save(std::string_view operands);
    void set(std::string_view operands);
    void supply(std::string_view path);
    void watch(std::string_view expression);
    void unwatch(std::string_view expression);
    void explain(std::string_view tensor);
    void trace(std::string_view path);
    void help(std::string_view);

    Session& session_;
    std::vector<Breakpoint> breakpoints_;
    std::vector<int> breakpointNumbers_;
    int lastBreakpointNumber_ = 0;
    std::vector<std::string> watches_;
    bool hasQuit_ = false;
};

}  // namespace graphstep::cli

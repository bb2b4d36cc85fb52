#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/model.h"
#include "core/report/search.h"
#include "core/tensor/summary.h"
#include "executors/session.h"

namespace graphstep::cli {

// All text goes through printable(), since much of it comes from models.

void print(std::string_view line = {});
/// From now on print() leaves standard output to a file that is written there.
void printToStandardError();
void printError(std::string_view message);
void printNote(std::string_view message);
/// Indented, in aligned columns.
void printTable(const std::vector<std::vector<std::string>>& rows);
using Rows = std::vector<std::vector<std::string>>;
/// A table under a title, if it has rows. Unless `isWhole`, only its start.
void printList(std::string_view title, Rows rows, bool isWhole);
void printSkipped(const std::vector<SkippedSample>& samples, bool isWhole);
/// Already escaped as JSON, and so printed as it is.
void printJson(const std::string& json);

/// "error: Conv_3: ...".
[[nodiscard]] std::string describe(const Diagnostic& diagnostic);
/// "min -1.2  max 3  mean 0.1  std 1  2 NaN".
[[nodiscard]] std::string figuresOf(const ValueSummary& summary);

/// While it lives, Ctrl+C pauses the work instead of ending the program, and a terminal shows a progress bar.
class Progress {
public:
    Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    /// From now on progress is written as lines for another program to read, whatever standard error is.
    static void useLines();

    [[nodiscard]] RunControl* control() { return &control_; }
    void show(std::string_view label, double fraction);

private:
    RunControl control_;
    std::chrono::steady_clock::time_point nextDraw_;
    bool isShown_;
    bool isDrawn_ = false;
};

}  // namespace graphstep::cli

#include "app/cli/console.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/platform/terminal.h"

namespace graphstep::cli {
namespace {

using namespace std::chrono_literals;

bool isOutputTaken = false;
bool isProgressInLines = false;

void write(std::FILE* stream, const std::string& bytes) {
    std::fwrite(bytes.data(), 1, bytes.size(), stream);
}

std::size_t widthOf(std::string_view cell) {
    return std::ranges::count_if(cell, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void print(std::string_view line) {
    write(isOutputTaken ? stderr : stdout, printable(line) + '\n');
}

void printToStandardError() {
    isOutputTaken = true;
}

void printError(std::string_view message) {
    std::fflush(stdout);
    write(stderr, "graphstep: " + printable(message) + '\n');
}

void printNote(std::string_view message) {
    std::fflush(stdout);
    write(stderr, "note: " + printable(message) + '\n');
}

void printList(std::string_view title, Rows rows, bool isWhole) {
    constexpr std::size_t shortList = 8;
    if (rows.empty()) {
        return;
    }
    const std::size_t hidden = isWhole ? 0 : rows.size() - std::min(rows.size(), shortList);
    rows.resize(rows.size() - hidden);
    print();
    print(title);
    printTable(rows);
    if (hidden > 0) {
        print(text("  and {} more (--verbose)", groupedDigits(std::int64_t(hidden))));
    }
}

void printSkipped(const std::vector<SkippedSample>& samples, bool isWhole) {
    Rows rows;
    std::ranges::for_each(samples, [&](const SkippedSample& sample) { rows.push_back({sample.name, sample.reason}); });
    printList(text("Skipped {}", counted(std::ssize(samples), "sample")), rows, isWhole);
}

void printJson(const std::string& json) {
    write(stdout, json + '\n');
}

void printTable(const std::vector<std::vector<std::string>>& rows) {
    constexpr std::size_t widestAligned = 60;
    std::vector<std::size_t> widths;
    for (const std::vector<std::string>& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i) {
            widths[i] = std::max(widths[i], std::min(widthOf(row[i]), widestAligned));
        }
    }
    for (const std::vector<std::string>& row : rows) {
        std::string line;
        for (std::size_t i = 0; i < row.size(); ++i) {
            line += "  " + row[i] + std::string(widths[i] - std::min(widths[i], widthOf(row[i])), ' ');
        }
        print(line.substr(0, line.find_last_not_of(' ') + 1));
    }
}

std::string describe(const Diagnostic& diagnostic) {
    return text("{}: {}{}{}", name(diagnostic.severity), diagnostic.node, diagnostic.node.empty() ? "" : ": ",
                diagnostic.message);
}

std::string figuresOf(const ValueSummary& summary) {
    std::vector<std::string> figures;
    if (const std::optional<Statistics>& stats = summary.stats) {
        if (!std::isnan(stats->min)) {
            figures.push_back(stats->count == 1 ? text("{:.9g}", stats->min)
                                                : text("min {:.6g}  max {:.6g}  mean {:.6g}  std {:.6g}", stats->min,
                                                       stats->max, stats->mean, stats->deviation));
        }
        if (stats->nan > 0) {
            figures.push_back(groupedDigits(stats->nan) + " NaN");
        }
        if (stats->inf > 0) {
            figures.push_back(groupedDigits(stats->inf) + " Inf");
        }
    }
    return join(figures, "  ");
}

Progress::Progress()
    : nextDraw_(std::chrono::steady_clock::now() + 300ms), isShown_(isProgressInLines || isTerminal(stderr)) {
    pauseOnInterrupt(&control_.pause);
    if (isShown_) {
        control_.onStep = [this](const Node& node, double fraction) { show(node.name, fraction); };
    }
}

Progress::~Progress() {
    pauseOnInterrupt(nullptr);
    if (isDrawn_) {
        write(stderr, "\r\x1b[K");
    }
}

void Progress::useLines() {
    isProgressInLines = true;
}

void Progress::show(std::string_view label, double fraction) {
    const auto now = std::chrono::steady_clock::now();
    if (!isShown_ || now < nextDraw_) {
        return;
    }
    nextDraw_ = now + 80ms;
    if (isProgressInLines) {
        write(stderr, text("progress: {:.3f} {}\n", fraction, printable(label)));
        return;
    }
    isDrawn_ = true;
    constexpr int cells = 24;
    const std::string line = text("[{:-<{}}] {:3.0f}% {}", std::string(std::size_t(fraction * cells), '#'), cells,
                                  fraction * 100, printable(label));
    write(stderr, "\r" + line.substr(0, terminalColumns(stderr) - 1) + "\x1b[K");
}

}  // namespace graphstep::cli

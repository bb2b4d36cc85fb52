#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/trace_options.h"
#include "executors/inputs/image_input.h"

namespace graphstep::cli {

enum ExitCode : std::uint8_t { Done = 0, Finding = 1, CouldNot = 2, NothingCompared = 3, Interrupted = 130 };

struct FeedArguments {
    std::string inputs;
    std::vector<std::string> namedInputs;
    std::vector<std::string> shapes;
    std::vector<std::string> dims;
    std::string weights;
    std::string signature;
    ImageOptions image;
    std::uint64_t seed = 0;
    int threads = 0;
    std::int64_t memory = std::int64_t{2} << 30;
};

/// Everything that any command takes.
struct Arguments {
    ExitCode (*command)(const Arguments&) = nullptr;
    std::string model;
    std::string other;  ///< The second file of diff, or of check --against.
    FeedArguments feeds;
    bool json = false;
    bool hasProgressLines = false;
    std::string output;

    std::string engine = "reference";
    std::string otherEngine = "reference";
    std::optional<int> engineTimeout;
    std::vector<std::string> engineOptions;
    std::string saveOutputs;
    std::string saveTensors;
    std::vector<std::string> tensorFilter;
    std::string tracePath;
    TraceOptions trace;
    std::vector<std::string> breakOn;
    std::string supply;
    bool lenient = false;

    std::string otherWeights;
    std::string map;
    std::vector<std::string> outputs;
    std::string html;
    std::string samples;
    bool probe = false;
    std::string saveInputs;
    std::optional<double> rtol;
    std::optional<double> atol;
    bool verbose = false;

    std::string target = "match";
    std::string mostWidened;

    bool expandAll = false;
    std::string theme;
    std::string node;
    std::string lastNode;
    std::optional<std::int64_t> iteration;
};

/// Gives an exit code if there is nothing left to do, having printed help or what is wrong.
[[nodiscard]] std::optional<ExitCode> parseArguments(int argc, char** argv, Arguments& arguments);

}  // namespace graphstep::cli

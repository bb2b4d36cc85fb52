#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The inputs that a comparison has tried beyond its first: probes, and the samples of a set.
namespace graphstep {

struct ProbeRecord {
    enum class Outcome : std::uint8_t {
        Match,
        Diverge,
        Rounding,  ///< The outputs differ, and no node is at fault. Made-up values cannot judge precision.
        Invalid,   ///< A cannot run on it, or gives NaN.
    };

    std::string inputs;  ///< What it changes: "batch 2, padding in 'attention_mask'".
    Outcome outcome = Outcome::Match;
    double error = 0;  ///< Of the worst output.
};

[[nodiscard]] std::string_view name(ProbeRecord::Outcome outcome);

struct Probing {
    std::vector<ProbeRecord> probes;
    std::string witness;  ///< What the probe that the verdict rests on changes, if it rests on one.
    int call = 0;         ///< Of a model with state: the call that is shown, counted from 1.
    std::vector<std::string> untakenBranches;  ///< "else_branch of If_3 in B".
};

struct SkippedSample {
    std::string name;
    std::string reason;
};

[[noreturn]] void failWithNoSample(const std::vector<SkippedSample>& skipped);

/// Its figures are those of its worst output.
struct SampleRecord {
    std::size_t index = 0;  ///< In the set.
    std::string name;
    double relativeError = 0;
    double cosine = 1;
    std::optional<double> top1Agreement;
};

struct Quantiles {
    double least = 0;
    double median = 0;
    double most = 0;
};

/// One output over the samples.
struct OutputSpread {
    std::string output;
    Quantiles relativeError;
    Quantiles cosine;
    std::string worstSample;
};

struct Sampling {
    std::vector<SampleRecord> samples;  ///< Those that ran, the worst first.
    std::vector<SkippedSample> skipped;
    std::vector<OutputSpread> spreads;
    std::string shown;         ///< The sample whose tensors the pairs hold.
    bool isOneSample = false;  ///< The verdict is that sample's own, not the set's.
};

}  // namespace graphstep

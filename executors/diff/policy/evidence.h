#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/report/report.h"

// What has been measured, as plain numbers. Nothing here holds an opinion.
namespace graphstep::diff {

/// An error in a set of elements, as root mean squares.
struct Spread {
    double size = 0;
    double offset = 0;  ///< The part that is a constant.
    double slope = 0;   ///< The part that is proportional to the signal less its mean.
};

/// A tensor, or one slice of it.
struct Part {
    std::int64_t count = 0;
    std::int64_t zeros = 0;  ///< In the signal.
    double signal = 0;
    double variation = 0;       ///< The signal less its mean.
    double otherVariation = 0;  ///< The same of the tensor that is compared with it.
    double worst = 0;           ///< The largest error of an element.
    Spread error;
    Spread noise;
};

/// A tensor against its reference, whole and slice by slice.
struct Reading {
    Part whole;
    std::vector<std::vector<Part>> axes;
    double largest = 0;     ///< Of the signal.
    double worstNoise = 0;  ///< Of an element.
    double step = 0;        ///< Of the quantiser that rounds the tensor, if that could not be left out.
    int trials = 0;
    bool isQuantized = false;
    bool isComparable = true;  ///< The sizes agree, and so do the places of NaNs and infinities.
};

/// The offsets by which a region's channels differ, beside what a bias correction would have had to cancel.
struct Offsets {
    double size = 0;
    double rounding = 0;   ///< The error that this layer's own rounding adds.
    double inherited = 0;  ///< The error that all rounding up to here has added.
    std::int64_t channels = 0;
    double concentration = 0;  ///< The share of their squares that lies in the largest, or in their mean.
    double biasCosine = 0;     ///< With the likest weight of A's region, or with the channels' means; a magnitude.
    double biasShare = 0;      ///< Of the size of that weight.
};

/// Values that lie outside a quantiser's range.
struct Clipping {
    double share = 0;
    double loss = 0;  ///< The norm that is cut off, relative to that of the values.
    double lowest = 0;
    double highest = 0;
    double smallestValue = 0;
    double largestValue = 0;
};

/// The narrowest type that rounds on the way to a tensor.
enum class Coarseness : std::uint8_t { Wide, Half, Quantized };

/// Rows of scores, read as a choice among classes.
struct Choices {
    std::int64_t classes = 0;
    std::size_t axis = 0;
    double agreement = 1;
    double divergence = 0;  ///< Kullback and Leibler's, in nats, averaged over the rows.
    bool areProbabilities = false;
};

struct OutputEvidence {
    std::string name;
    Coarseness coarseness = Coarseness::Wide;
    Difference difference;
    bool isDiscrete = false;   ///< Integers that are not quantised values, booleans or strings.
    bool picksScores = false;  ///< It chooses among scores that are judged as an output themselves.
    /// It does that, or differs only at near ties of its own.
    bool isExplainedByTies = false;
    double centredError = 0;  ///< Relative, once each row's mean is taken out.
    Reading reading;
    std::optional<Choices> choices;
    std::int64_t sharedNans = 0;
    bool isReferenceNaN = false;  ///< In any element.
    bool hasNoFiniteValue = false;
};

struct Evidence {
    std::vector<Cause> findings;  ///< Of each culprit, in order.
    bool firstReadsGeneratedWeight = false;
    std::vector<OutputEvidence> outputs;
    std::vector<std::string> untested;  ///< Why, for each region that could not be tested.
    std::string obstacle;               ///< Why a side did not run to its end.
    bool hasCompared = false;
    bool lacksOutputs = false;  ///< The other side should have given outputs, and none could be compared.
    bool isRandom = false;      ///< The two sides drew different random numbers.
    bool hasMadeUpInputs = false;
    bool hasElementTolerance = false;
};

}  // namespace graphstep::diff

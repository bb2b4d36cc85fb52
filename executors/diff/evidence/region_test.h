#pragma once

#include <optional>
#include <set>
#include <vector>

#include "executors/diff/evidence/quantizers.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/evidence/rounding_sites.h"
#include "executors/diff/pairing/alignment.h"

namespace graphstep::diff {

/// The narrowest types that round between a link and the links before it, on either side.
[[nodiscard]] Precision precisionOf(const Alignment& alignment, const Link& link, const Region& regionA,
                                    const Region& regionB);

/// One way in which a region of B loses precision.
struct Loss {
    enum class Kind : std::uint8_t { Entrance, Inside, Exit, SaturatedBias };

    Kind kind = Kind::Inside;
    Nodes nodes;
    Tensor error;  ///< What it adds to the region's result.
    std::optional<Clipping> clipping;
    double step = 0;       ///< Of a quantiser, as are the next two.
    double usualSize = 0;  ///< The median magnitude of what it rounds.
    std::string tensor;
    std::int64_t channels = 0;  ///< In which a bias saturates.
};

struct RegionSetup {
    std::set<ValueId> merged;             ///< Links of A to look through.
    bool keepsInnerQuantizers = false;    ///< One may stand in for a Clip.
    std::map<ValueId, Value> weightsOfB;  ///< To put in the place of these values of A.
};

/// Sets the two regions of a link side by side, on the same inputs. Rounding whose effect is known exactly is left out
/// or applied to both: a quantiser at the entrance, inside or at the exit. The noise of the rest is measured by trials.
class RegionTest {
public:
    RegionTest(const Alignment& alignment, const Link& link, const RegionSetup& setup = {});
    RegionTest(const RegionTest&) = delete;
    RegionTest& operator=(const RegionTest&) = delete;

    [[nodiscard]] bool canRun() const { return !expected_.isAbsent(); }
    [[nodiscard]] const Region& regionA() const { return a_.region; }
    [[nodiscard]] const Region& regionB() const { return b_.region; }
    [[nodiscard]] const Precision& precision() const { return precision_; }
    [[nodiscard]] bool hasInnerQuantizers() const { return !a_.inner.empty() || !b_.inner.empty(); }

    /// After at least that many trials.
    [[nodiscard]] Reading read(int trials);
    /// Whether every integer that differs is one that rounding can flip.
    [[nodiscard]] bool differsOnlyAtTies(int trials);
    /// Along the axis on which they are largest. `rounding` is the error that the links before it have of their own.
    [[nodiscard]] Offsets offsets(double rounding);
    [[nodiscard]] Reading readWithoutOffsets();

    /// None unless a bias of B has reached the end of its 32 bits in some channels, where sums then wrap around.
    [[nodiscard]] std::optional<Reading> readWithoutSaturatedChannels();

    /// The parts of the local error. Only for a float of A.
    [[nodiscard]] std::vector<Loss> losses() const;
    /// Whether any of losses() may clip enough to matter, which is cheaper to know.
    [[nodiscard]] std::vector<Clipping> clippings() const;

    // For further experiments on A's region.
    [[nodiscard]] const Experiment& experiment() const { return a_.experiment; }
    /// The result of a changed copy of experiment(), in the form of expected() and actual().
    [[nodiscard]] Value resultOf(const Experiment& changed, const Experiment::Hook& hook = {}) const;
    [[nodiscard]] const Value& expected() const { return expected_; }
    [[nodiscard]] const Value& actual() const { return actual_; }

private:
    struct Side {
        const Pass* pass = nullptr;
        Region region;
        ValueId root = noValue;  ///< Before the quantiser at the exit, if that is left out.
        std::vector<Quantizer> entrances;
        std::vector<Quantizer> inner;
        std::optional<Quantizer> exit;
        std::optional<Grid> grid;   ///< At the exit, in the shape of A's tensor.
        std::vector<NodeId> nodes;  ///< Those that are run.
        Experiment experiment;
        std::optional<Experiment> withMakers;  ///< For trials.
        Value plain;                           ///< The result of that, undisturbed.

        [[nodiscard]] bool isRounded() const { return grid && !exit; }
    };

    struct Saturation {
        const Side* side;
        ValueId bias = noValue;
        Tensor channels;  ///< Bool, and broadcasts to the result.
    };

    [[nodiscard]] std::optional<Saturation> saturation() const;
    [[nodiscard]] std::optional<Saturation> saturationIn(const Side& side) const;
    void survey(Side& side, const RegionSetup& setup, bool isB) const;
    [[nodiscard]] Value inputOfA(ValueId id, const RegionSetup& setup) const;
    [[nodiscard]] Value inRealForm(const Side& side, const Value& result) const;
    [[nodiscard]] Value inRange(const Value& real, bool isA) const;
    /// Plain and disturbed results, in real form, for each side that rounds.
    [[nodiscard]] std::vector<std::pair<Value, Value>> trial(std::uint64_t seed);
    [[nodiscard]] Reading completed(Reading reading) const;

    const Alignment& alignment_;
    const Link& link_;
    Side a_;
    Side b_;
    Precision precision_;
    std::vector<ValueId> roundedInputs_;  ///< Of A, which are narrower than B's.
    DType wideType_ = DType::F32;
    bool movesWeights_ = true;
    bool usesCodes_ = false;  ///< The results are quantised integers whose scale is not known.
    Value unclamped_;
    Value expected_;
    Value actual_;
    std::optional<Reader> reader_;
    int trials_ = 0;
    std::optional<Reading> reading_;  ///< After that many.
    std::optional<Tensor> offsets_;
};

}  // namespace graphstep::diff

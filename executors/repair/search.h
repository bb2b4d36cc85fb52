#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "executors/repair/ranking.h"
#include "executors/repair/weight_shares.h"

namespace graphstep::repair {

/// Finds a small choice that meets the target on the searched samples. It can be asked again with more demands, and
/// then only adds to its choice.
class Search {
public:
    struct Requirement {
        WidenedRegion::Why why;
        std::string reason;
    };

    /// All must outlive it. Rounding is no reason to widen more than `mostShare` of the weights.
    Search(const diff::Job& job, const Seams& seams, Bench& bench, const WeightShares& shares, double mostShare);

    /// Takes a region whatever its effect. False if it was taken already.
    bool require(std::size_t seam, Requirement requirement);
    /// A value that overflows on a searched sample stays wide from the region that makes it to all that read it.
    void requireOverflows();
    /// The next choice must be clearly nearer to A than this one.
    void tighten();
    /// From now on it is searched too.
    void learnFrom(std::size_t sample);

    /// False if nothing meets the target; the choice is then the best there is.
    bool run();
    /// Measures a few more choices, where the curve has gaps.
    void fillCurve();

    [[nodiscard]] const Choice& choice() const { return choice_; }
    [[nodiscard]] const Score& scoreOf(const Choice& choice);
    [[nodiscard]] const std::map<std::size_t, Requirement>& required() const { return required_; }
    [[nodiscard]] const std::map<std::size_t, Effect>& effects() const { return effects_; }
    /// The choices along the ranking that have been measured, B itself and the present one among them.
    [[nodiscard]] std::vector<Choice> curve() const;
    /// The last run would have met the target but for the limit on the share.
    [[nodiscard]] bool isLimited() const { return isLimited_; }

private:
    [[nodiscard]] bool passes(const Choice& choice);
    [[nodiscard]] double priceOf(std::size_t seam) const;
    [[nodiscard]] Choice completed(Choice choice) const;
    [[nodiscard]] Choice withFirst(std::size_t count) const;
    void rank(bool triesAll);
    void arrange();
    [[nodiscard]] bool chooseAlongOrder();
    void putBack(std::vector<std::size_t> added, double failingStrain);

    const diff::Job& job_;
    const Seams& seams_;
    Bench& bench_;
    const WeightShares& shares_;
    double mostShare_;

    Choice choice_;
    Choice floor_;  ///< What the present run adds to.
    double mostStrain_ = INFINITY;
    std::map<std::size_t, Requirement> required_;
    std::map<std::size_t, Effect> effects_;
    bool isRanked_ = false;
    bool hasTriedAll_ = false;
    bool isLimited_ = false;
    std::vector<std::size_t> ranked_;  ///< Those that the floor lacks, by effect for their price.
    std::vector<std::size_t> order_;   ///< Those of them that fit the limit.
    std::map<Choice, Score> scores_;
    std::vector<Choice> onCurve_;
};

}  // namespace graphstep::repair

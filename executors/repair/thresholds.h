#pragma once

#include <cstddef>

// Every number on which a repair depends, beyond those of the diff.
namespace graphstep::repair::policy {

// What is near enough?

/// A sound output has at most this share of the error that would ruin it.
inline constexpr double soundShare = 0.5;
/// Rows of scores are sound if this many keep their choice.
inline constexpr double soundAgreement = 0.9;
/// Or if they have at most this share of the error at which the diff minds lost choices: then only near ties flip.
inline constexpr double tiedShare = 0.3;
/// Over a vocabulary, this divergence multiplies perplexity by 1.1.
inline constexpr double soundDivergence = 0.095;
/// The search stops at the first choice that passes, which favours a lucky one. So on its own samples it asks for this
/// share of the error allowed, and for so many standard errors more of top-1 agreement.
inline constexpr double searchedErrorShare = 0.9;
inline constexpr double agreementDeviations = 2;
/// A value within this factor of its type's largest would overflow on other samples.
inline constexpr double overflowHeadroom = 4;
/// After the held-out samples or the diff turn a choice down, the next must have this share of its strain.
inline constexpr double tightening = 0.5;
/// A held-out sample or an engine with this many times the strain of the search shows something that it does not see.
inline constexpr double outlyingStrain = 4;
inline constexpr int mostRounds = 8;

// What is small?

/// The part of a choice's price that goes by its regions rather than its weights: each leaves the fast kernels.
inline constexpr double priceOfRegions = 0.2;

// How much work is done? It is counted in elements touched, so that the result does not depend on the machine.

/// One in so many samples is held out.
inline constexpr std::size_t heldOutEvery = 3;
/// For one measurement on all the samples, which bounds their number.
inline constexpr double workOfSamples = 7e9;
inline constexpr std::size_t fewestSamples = 12;
inline constexpr std::size_t mostSamples = 384;
/// For the experiments that rank regions, and for putting regions back.
inline constexpr double workOfRanking = 1.2e10;
inline constexpr double workOfPuttingBack = 1e10;
inline constexpr std::size_t mostRankingSamples = 6;
inline constexpr std::size_t fewestExperiments = 32;
inline constexpr std::size_t fewestReturns = 3;
inline constexpr std::size_t mostReturns = 200;
inline constexpr std::size_t curvePoints = 10;

}  // namespace graphstep::repair::policy

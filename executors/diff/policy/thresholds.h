#pragma once

#include <cstddef>
#include <cstdint>

// Every number on which a verdict depends. "Noise" is the error that a region's own rounding causes, as trials measure
// it; errors, noise and signal are root mean squares.
namespace graphstep::diff::policy {

// Is a region the same function, apart from rounding?

/// No more than the last bits of float32, so there is nothing to explain.
inline constexpr double plainRounding = 2e-6;
/// Float32 leaves room for another order of summation and another approximation of exp or erf.
inline constexpr double floatSlack = 1e-4;
/// The same for one slice or one element, which has fewer terms to average over.
inline constexpr double partSlack = 4e-4;
/// Approximations are exact to a share of a tensor's usual size, not of a slice that is nearly zero.
inline constexpr double quietSliceSlack = 1e-5;
/// How many spacings of float32 a trial disturbs a wide value by, for the same two reasons.
inline constexpr double wideSpacings = 16;
/// Times the noise. Pooled over a tensor it is known well, and the error is near it.
inline constexpr double pooledMargin = 3.5;
/// Added to that, over the square root of the number of things pooled.
inline constexpr double fewElementsMargin = 4;
/// For a single figure, of which a model has millions: Student's t passes it 3 times in 10 million at `mostTrials`.
inline constexpr double singleMargin = 7;
/// A quantiser that is fitted for least error shrinks its weights, by less than this share of the noise.
inline constexpr double quantizerBias = 0.4;
/// A narrow float loses an addend below half its spacing everywhere at once, which is 1.7 times its noise.
inline constexpr double floatBias = 2;
/// Steps of a result's quantiser by which a flat area, which rounds as one, can move a slope, a mean and one slice.
inline constexpr double slopeSteps = 0.25;
inline constexpr double offsetSteps = 0.5;
inline constexpr double sliceSteps = 1;
/// A 16-bit result that is interpolated in a table of 512 pieces is trusted to 9 bits.
inline constexpr int interpolatedSteps = 128;
/// A weight and its layer's result that are both off by this share, nearly all of it in scale, are wrong.
inline constexpr double wrongWeightScale = 0.03;
/// Below this many elements, a slice has no slope or offset to speak of.
inline constexpr std::int64_t shortestFit = 8;
/// A region that fails gets more trials, since a few can underrate its noise.
inline constexpr int fewestTrials = 2;
inline constexpr int fewTrials = 4;
inline constexpr int moreTrials = 8;
inline constexpr int mostTrials = 24;
/// A region that is this many times over its limit, once that is known well, stays wrong.
inline constexpr double hopelessExcess = 3;
/// A region that differs by this share of its signal, and is excused by noise alone, has not been tested.
inline constexpr double untestedError = 0.5;
/// A pair by values can hide a mismatch of about its own error, and the next region then shows that.
inline constexpr double hiddenMismatch = 1.5;
/// An error that does not reach B's tensor by at least this share lies in how the two were paired.
inline constexpr double leastPersistence = 0.25;

// Bias correction moves a layer's offsets by the mean error that rounding has caused up to there, on other inputs.

/// Times that inherited error. Offsets within so many times the layer's own rounding need no more thought.
inline constexpr double largestCorrection = 1.5;
/// They are none if the bias itself has changed by less than this share of them.
inline constexpr double leastBiasChange = 0.25;
/// Larger ones are no correction if this share of them lies in one channel, or is the same in all.
inline constexpr double concentratedOffsets = 0.8;
/// Nor if they follow A's own bias this closely, over enough channels to rule out chance: it is lost or scaled.
inline constexpr double lostBiasCosine = 0.9;
inline constexpr std::int64_t fewestChannels = 12;
/// Over fewer, only if they are this share of it.
inline constexpr double lostBiasShare = 0.7;

// A quantiser that clips is at fault only if all of these are passed. Calibration cuts outliers on purpose, and
// other inputs pass its range: a sound MiniLM from NNCF has a quantiser that clips 1.1% of its values.

inline constexpr double clippedShare = 0.02;
inline constexpr double clippedLoss = 0.05;
inline constexpr double clippingEffect = 0.06;
/// No calibration cuts off this much of the norm, or this many values, so it is a fault even where these inputs hide
/// the effect.
inline constexpr double grossLoss = 0.15;
inline constexpr double grossShare = 0.1;
/// A bias beyond this share of its 32 bits has been clipped, or leaves no room for the sum. That happens to dead
/// channels, whose scale is tiny, and it too is a fault only if it has that effect.
inline constexpr double saturatedShare = 0.99;

// Weights that no input reached.

/// A weight that is a rounded copy is within half a step of its source, give or take the rounding of its scale.
inline constexpr double roundedCopySteps = 0.6;
/// Tools that fit weights to their inputs move them by more, but rarely by this many.
inline constexpr double weightSteps = 3;
/// And what differs by less than this share of the weight's usual size is no lead.
inline constexpr double weightSlack = 0.05;
/// If more of its elements differ, it has been rescaled or is another weight.
inline constexpr double mostStrayWeights = 0.5;
/// Stray elements that change the region's result by less than this share of its error were not reached.
inline constexpr double unreachedEffect = 0.01;

// What does rounding cost at an output?

/// Its relative error, also without a common offset: in float32, in 16 bits, and in 8 or fewer (a cosine of 0.94).
inline constexpr double wideDrift = 2e-3;
inline constexpr double halfDrift = 0.1;
inline constexpr double quantizedDrift = 0.35;
/// Probabilities swing at a near tie, and are judged by their divergence first.
inline constexpr double probabilityDrift = 0.7;
/// An error below this share of the output's largest value, or of 1 if that is less, loses nothing: no score or
/// probability is read so finely.
inline constexpr double materialError = 0.05;
/// A row shorter than this has no common offset to take out.
inline constexpr std::int64_t shortestCentredRow = 8;
/// The relative error that ruins a channel or a row, a short one, and the lengths of each.
inline constexpr double sliceDrift = 0.5;
inline constexpr double shortSliceDrift = 0.8;
inline constexpr std::int64_t shortestSlice = 4;
inline constexpr std::int64_t shortSlice = 16;
/// The share of an axis's slices that ruins the output. One that is mostly zero, as behind a Relu, does not count.
inline constexpr double ruinedSlices = 0.1;
inline constexpr double sparseSlice = 0.5;
/// One slice of this length is enough if B keeps less than this share of its variation.
inline constexpr std::int64_t longSlice = 32;
inline constexpr double flattenedSlice = 0.1;
/// Decisions are lost if top-1 agreement is this low while the scores, read as logits, diverge by so many nats and
/// have that relative error. The last two keep near ties from counting.
inline constexpr double leastAgreement = 0.75;
inline constexpr double flippingDivergence = 0.15;
inline constexpr double flippingError = 0.1;
/// Over a vocabulary, this divergence multiplies perplexity by 1.28, whether or not these few rows flip.
inline constexpr double ruinousDivergence = 0.25;
inline constexpr std::int64_t vocabulary = 2000;
/// Integers that follow from near ties must agree this often.
inline constexpr double leastEqualShare = 0.75;

// Probes and samples.

/// Times the first inputs: past the ceiling of a Relu6 or the knee of a soft cap, and down where an epsilon counts.
inline constexpr double largeInputs = 30;
inline constexpr double smallInputs = 0.001;
/// A probe is compared tensor by tensor if its outputs are this many times further off than on the first inputs. The
/// error of a lossy copy is large to begin with, so a fault adds less to it.
inline constexpr double suspectInFloats = 4;
inline constexpr double suspectInLossy = 1.5;
/// That is done for all that ruin an output, and for so many more.
inline constexpr int mostSuspects = 2;
/// Smaller inputs still fail if they keep this share of the error.
inline constexpr double keptError = 0.1;
/// The samples that are compared tensor by tensor, where rounding costs anything. The worst is one of them.
inline constexpr std::size_t examinedSamples = 5;

// Pairing. None of these depends on a type or a tolerance.

/// Unlikeness is 0 for equal tensors and about 0.7 for unrelated ones; 4-bit rounding gives 0.1.
inline constexpr double sameValues = 2e-5;
inline constexpr double alikeValues = 0.3;
/// A weight may have lost a good part of its rows and still be the same weight.
inline constexpr double alikeWeights = 0.6;
/// Tensors computed from shapes have many near copies, and no error builds up in them.
inline constexpr double alikeSizes = 0.05;
/// A candidate must be this much nearer than the one before it in structure, and than one with the right name.
inline constexpr double nearerThanEarlier = 0.9;
inline constexpr double nearerThanNamed = 0.5;
/// It must be this much nearer than what went into its region, or it has only inherited the likeness.
inline constexpr double nearerThanSource = 0.5;
/// A value explains what follows it if it brings the next error down to this share.
inline constexpr double explainedShare = 0.4;
/// Below this, no rival is looked for.
inline constexpr double provenShare = 0.1;
/// A dump's tensor with no usable name belongs to a tensor this like it.
inline constexpr double alikeInDump = 0.1;
/// Exporters mask with -1e4, -65504, -1e9, the lowest float or minus infinity.
inline constexpr double maskLevel = -9000;
/// A score that is less than this many deviations below the mean of the others is not masked.
inline constexpr double unmaskedDeviations = 2;

}  // namespace graphstep::diff::policy

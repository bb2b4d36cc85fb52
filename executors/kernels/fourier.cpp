#include "executors/kernels/fourier.h"

#include <complex>
#include <unsupported/Eigen/FFT>

#include "executors/kernels/movement.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {

Tensor fourierTransform(const Tensor& signal, const FourierOptions& options) {
    using Complex = std::complex<double>;
    requireFloat(signal, "the signal");
    requireRankAtLeast(signal, 2, "the signal");
    const std::int64_t parts = requireInRange(signal.dim(-1), 1, 2, "the signal's last extent");
    const std::int64_t axis =
        requireInRange(normalizeAxis(options.axis, signal.rank()), 0, signal.rank() - 2, "the axis");
    const std::int64_t length = requireInRange(options.length, 1, 1 << 24, "the length of the transform");
    const bool toReal = options.oneSided && options.inverse;
    const std::int64_t given = signal.dim(axis);
    const std::int64_t read = std::min(given, toReal ? length / 2 + 1 : length);
    const std::int64_t written = options.oneSided && !options.inverse ? length / 2 + 1 : length;
    const std::int64_t resultParts = toReal ? 1 : 2;

    const Tensor lines = convert(moveAxis(signal, axis, -2), DType::F64);
    const Shape leading = subShape(lines.shape(), 0, lines.rank() - 2);
    Tensor result = Tensor::uninitialized(DType::F64, joined(leading, {written, resultParts}));
    parallelFor(elementCount(leading), grainFor(length), [&](std::int64_t begin, std::int64_t end) {
        Eigen::FFT<double> plan;
        std::vector<Complex> from(length);
        std::vector<Complex> to(length);
        for (std::int64_t line = begin; line < end; ++line) {
            const double* in = lines.data<double>().data() + line * given * parts;
            for (std::int64_t i = 0; i < read; ++i) {
                from[i] = {in[i * parts], parts == 2 ? in[i * parts + 1] : 0};
                if (toReal && i > 0 && 2 * i != length) {
                    from[length - i] = std::conj(from[i]);
                }
            }
            if (length == 1) {
                to = from;
            } else if (options.inverse) {
                plan.inv(to.data(), from.data(), length);
            } else {
                plan.fwd(to.data(), from.data(), length);
            }
            double* out = &result.mutableData<double>()[line * written * resultParts];
            for (std::int64_t i = 0; i < written; ++i) {
                *out++ = to[i].real();
                if (!toReal) {
                    *out++ = to[i].imag();
                }
            }
        }
    });
    return convert(moveAxis(result, -2, axis), signal.dtype());
}

Tensor overlappingFrames(const Tensor& signal, std::int64_t length, std::int64_t step) {
    requireRank(signal, 3, "the signal");
    requireInRange(length, 1, signal.dim(1), "the frame length");
    requireInRange(step, 1, largestParameter, "the frame step");
    const Shape strides = broadcastStrides(signal.shape(), signal.shape());
    return copyView(signal, {signal.dim(0), (signal.dim(1) - length) / step + 1, length, signal.dim(2)},
                    {strides[0], checkedMultiply(strides[1], step), strides[1], strides[2]});
}

Tensor melFilters(const MelOptions& options) {
    const std::int64_t bands = requireInRange(options.bands, 0, largestParameter, "the number of bands");
    const std::int64_t bins =
        requireInRange(options.transformLength, 1, largestParameter, "the transform length") / 2 + 1;
    requireInRange(options.sampleRate, 1, largestParameter, "the sample rate");
    const auto mel = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
    const double lowest = mel(options.lowestHertz);
    const double spacing = (mel(options.highestHertz) - lowest) / double(bands + 2);
    const auto corner = [&](std::int64_t i) {
        const double hertz = 700 * (std::pow(10, (lowest + spacing * double(i)) / 2595) - 1);
        const double bin = double(options.transformLength + 1) * hertz / double(options.sampleRate);
        return requireInRange(toExtent(bin, "a band's bin"), 0, bins - 1, "a band's bin");
    };
    Tensor result = Tensor::zeros(DType::F64, {bins, bands});
    const std::span<double> out = result.mutableData<double>();
    for (std::int64_t band = 0; band < bands; ++band) {
        const std::int64_t left = corner(band);
        const std::int64_t peak = corner(band + 1);
        const std::int64_t right = corner(band + 2);
        for (std::int64_t bin = left; bin <= right; ++bin) {
            const std::int64_t foot = bin < peak ? left : right;
            out[bin * bands + band] = bin == peak ? 1 : double(std::abs(bin - foot)) / double(std::abs(peak - foot));
        }
    }
    return result;
}

}  // namespace graphstep::kernels

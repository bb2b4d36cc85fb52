#include "core/tensor/quantization.h"

#include "core/tensor/convert.h"

namespace graphstep {

bool Quantization::fits(const Tensor& tensor) const {
    const auto isReal = [](const Tensor& x) { return isFloat(x.dtype()) || isInteger(x.dtype()); };
    if (!isReal(tensor) || !isReal(scale)) {
        return false;
    }
    if (zeroPoint && (!isReal(*zeroPoint) || (zeroPoint->size() != 1 && zeroPoint->size() != scale.size()))) {
        return false;
    }
    if (scale.size() == 1) {
        return true;
    }
    if (axis < -tensor.rank() || axis >= tensor.rank() || blockSize < 0) {
        return false;
    }
    if (blockSize == 0) {
        return scale.size() == tensor.dim(axis);
    }
    Shape blocks = tensor.shape();
    blocks[normalizeAxis(axis, tensor.rank())] = (tensor.dim(axis) - 1) / blockSize + 1;
    return blocks == scale.shape();
}

double Quantization::realValue(const Tensor& tensor, std::int64_t index) const {
    std::int64_t parameter = 0;
    if (scale.size() != 1) {
        const std::int64_t extent = tensor.dim(axis);
        const std::int64_t inner = stridesOf(tensor.shape())[normalizeAxis(axis, tensor.rank())];
        parameter = index / inner % extent;
        if (blockSize != 0) {
            parameter = (index / inner / extent * scale.dim(axis) + parameter / blockSize) * inner + index % inner;
        }
    }
    const double zero = zeroPoint ? elementAs<double>(*zeroPoint, zeroPoint->size() == 1 ? 0 : parameter) : 0;
    return (elementAs<double>(tensor, index) - zero) * elementAs<double>(scale, parameter);
}

}  // namespace graphstep

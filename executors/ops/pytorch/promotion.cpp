#include "executors/ops/pytorch/promotion.h"

#include <array>

#include "core/tensor/convert.h"

namespace graphstep::pytorchops {
namespace {

int kindOf(DType type) {
    return isComplex(type) ? 4 : isFloat(type) ? 3 : isInteger(type) ? 2 : type == DType::Bool ? 1 : 0;
}

}  // namespace

DType promoted(DType a, DType b) {
    if (kindOf(a) != kindOf(b)) {
        const DType higher = kindOf(a) > kindOf(b) ? a : b;
        return isComplex(higher) && (a == DType::F64 || b == DType::F64) ? DType::C128 : higher;
    }
    if (a != b && elementSize(a) == elementSize(b)) {
        // Neither holds the other.
        return isFloat(a) ? DType::F32 : elementSize(a) == 1 ? DType::I16 : DType::I64;
    }
    return a == b || elementSize(a) > elementSize(b) ? a : b;
}

DType resultType(const std::vector<Operand>& operands, DType defaultFloat) {
    std::array<DType, 3> byRank{};
    for (const auto& [tensor, isNumber] : operands) {
        DType& type = byRank[isNumber ? 2 : tensor.rank() == 0 ? 1 : 0];
        type = promoted(type, isNumber && isFloat(tensor.dtype()) ? defaultFloat : tensor.dtype());
    }
    DType result = DType::Unknown;
    for (const DType type : byRank) {
        result = kindOf(type) > kindOf(result) ? promoted(result, type) : result;
    }
    return result;
}

std::vector<Tensor> inOneType(std::vector<Tensor> tensors) {
    DType type = DType::Unknown;
    for (const Tensor& tensor : tensors) {
        type = promoted(type, tensor.dtype());
    }
    for (Tensor& tensor : tensors) {
        tensor = convert(tensor, type);
    }
    return tensors;
}

}  // namespace graphstep::pytorchops

#include "executors/kernels/priors.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {

Tensor placePriors(const PriorGrid& grid, const std::vector<Prior>& priors) {
    const std::int64_t count = elementCount(Shape{grid.rows, grid.columns, std::ssize(priors)});
    Tensor result = Tensor::uninitialized(DType::F32, {count, 4});
    float* out = result.mutableData<float>().data();
    for (std::int64_t i = 0; i < count; ++i, out += 4) {
        const Prior& prior = priors[i % std::ssize(priors)];
        const std::int64_t cell = i / std::ssize(priors);
        const std::int64_t row = cell / grid.columns;
        const float x = (float(cell % grid.columns) + grid.offset) * grid.stepX + prior.shiftX;
        const float y = (float(row) + grid.offset) * grid.stepY + prior.shiftY;
        out[0] = (x - prior.width / 2) / grid.imageWidth;
        out[1] = (y - prior.height / 2) / grid.imageHeight;
        out[2] = (x + prior.width / 2) / grid.imageWidth;
        out[3] = (y + prior.height / 2) / grid.imageHeight;
        for (int k = 0; prior.staysInside && k < 2; ++k) {
            out[k] = std::max(out[k], 0.0F);
            out[k + 2] = std::min(out[k + 2], 1.0F);
        }
    }
    return result;
}

Tensor applyOffsets(const Tensor& boxes, const Tensor& offsets, OffsetCoding coding) {
    if (coding == OffsetCoding::Corners) {
        return add(boxes, offsets);
    }
    const std::vector<Tensor> corners = split(boxes, -1, {2, 2});
    const std::vector<Tensor> changes = split(offsets, -1, {2, 2});
    const Tensor size = subtract(corners[1], corners[0]);
    const Tensor centre = add(multiply(changes[0], size), scaled(add(corners[0], corners[1]), 0.5));
    const Tensor half = scaled(multiply(unary(Unary::Exp, changes[1]), size), 0.5);
    return concat({subtract(centre, half), add(centre, half)}, -1);
}

}  // namespace graphstep::kernels

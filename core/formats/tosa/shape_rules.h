#pragma once

#include "core/formats/tosa/operands.h"

/// Each is a ShapeRule: it fails if the node is invalid, and otherwise gives the shape of the results.
namespace graphstep::tosaformat::rules {

Shape sameShape(const Operands& op);
Shape broadcast(const Operands& op);
Shape multiply(const Operands& op);
Shape clamp(const Operands& op);
Shape table(const Operands& op);
Shape cast(const Operands& op);
Shape rescale(const Operands& op);
Shape reduce(const Operands& op);
Shape argExtreme(const Operands& op);

Shape convolution(const Operands& op);
Shape transposedConvolution(const Operands& op);
Shape fullyConnected(const Operands& op);
Shape matMul(const Operands& op);
Shape pool(const Operands& op);
Shape resize(const Operands& op);
Shape fourier(const Operands& op);

Shape concat(const Operands& op);
Shape pad(const Operands& op);
Shape reshape(const Operands& op);
Shape reverse(const Operands& op);
Shape slice(const Operands& op);
Shape tile(const Operands& op);
Shape transpose(const Operands& op);
Shape gather(const Operands& op);
Shape scatter(const Operands& op);

Shape dim(const Operands& op);
Shape shapeArithmetic(const Operands& op);
Shape concatShapes(const Operands& op);
Shape assertEqualShapes(const Operands& op);

}  // namespace graphstep::tosaformat::rules

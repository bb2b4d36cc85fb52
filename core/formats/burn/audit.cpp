#include "core/formats/burn/audit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/burn/burn_dialect.h"
#include "core/formats/burn/weight_keys.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/tensor/convert.h"

namespace graphstep::burnformat {
namespace {

/// Of two tensors of one size, whatever their shapes and types. A table holds no strings and no complex numbers.
bool haveSameNumbers(const Tensor& a, const Tensor& b) {
    const auto isReal = [](const Tensor& tensor) {
        return tensor.dtype() != DType::String && !isComplex(tensor.dtype());
    };
    if (!isReal(a) || !isReal(b)) {
        return false;
    }
    const bool areWhole = isInteger(a.dtype()) && isInteger(b.dtype());
    for (std::int64_t i = 0; i < a.size(); ++i) {
        const auto x = elementAs<double>(a, i);
        const auto y = elementAs<double>(b, i);
        const bool areSame = x == y || (std::isnan(x) && std::isnan(y));
        // A double rounds the largest integers.
        if (!areSame || (areWhole && elementAs<std::int64_t>(a, i) != elementAs<std::int64_t>(b, i))) {
            return false;
        }
    }
    return true;
}

/// The generator writes the values of a Constant node up to this size into the table.
constexpr std::int64_t largestEmbedded = 64;

Shape reversed(Shape shape) {
    std::ranges::reverse(shape);
    return shape;
}

std::string sliceFault(const Row& row, const Shape& stored) {
    const std::vector<std::int64_t>& bounds = row.bounds;
    const std::int64_t extent = stored.size() > 1 ? stored[1] : 0;
    const bool isInside = bounds.size() % 2 == 0 && std::ranges::all_of(bounds, [&](std::int64_t bound) {
                              return bound >= 0 && bound <= extent;
                          });
    std::optional<Shape> result;
    if (row.transform == "CenterRows") {
        const std::int64_t wanted = row.shape->size() == 3 ? (*row.shape)[1] : -1;
        result = stored.size() == 3 && wanted >= 0 && wanted <= extent && (extent - wanted) % 2 == 0
                     ? std::optional(Shape{stored[0], wanted, stored[2]})
                     : std::nullopt;
    } else if (row.transform == "RowsT" && bounds.size() == 2) {
        result = stored.size() == 3 && isInside ? std::optional(Shape{stored[2], bounds[1] - bounds[0]}) : std::nullopt;
    } else if (row.transform == "BiasSum" && bounds.size() == 4) {
        result = stored.size() == 2 && isInside && bounds[1] - bounds[0] == bounds[3] - bounds[2]
                     ? std::optional(Shape{bounds[1] - bounds[0]})
                     : std::nullopt;
    } else {
        return {};  // The reader has reported it.
    }
    if (result == row.shape) {
        return {};
    }
    return text("{}{} of '{}' {} {} {}", row.transform, bounds.empty() ? "" : describe(bounds), row.key,
                describe(stored), result ? "gives " + describe(*result) + ", not" : "cannot give",
                describe(*row.shape));
}

std::string shapeFault(const Row& row, const Shape& stored) {
    if (!row.shape || row.transform != "Copy") {
        return row.shape ? sliceFault(row, stored) : "";
    }
    // Burn has no rank 0, and its layers may add an axis of extent 1.
    const auto longAxes = [](Shape shape) { return std::erase(shape, 1), shape; };
    if (longAxes(*row.shape) == longAxes(stored)) {
        return {};
    }
    const std::string both = text("the row is {} and '{}' is {}", describe(*row.shape), row.key, describe(stored));
    if (elementCount(*row.shape) != elementCount(stored)) {
        return "wrong shape: " + both;
    }
    return text("{} shape: {}. The loader compares only their sizes, so it scrambles the weight without a word",
                longAxes(*row.shape) == reversed(longAxes(stored)) ? "transposed" : "wrong", both);
}

class Auditor {
public:
    Auditor(const Model& table, const Model& onnx) : graph_(onnx.graph), keys_(onnx.graph), rows_(rowsOf(table)) {
        audit_.diagnostics = table.diagnostics;
    }

    Audit run() && {
        for (Row& row : audit_.rows = rows_) {
            if (row.isParam()) {
                resolve(audit_.bindings.emplace_back(RowBinding{row}));
                if (const WeightKeys::Found found = keys_.find(row.key); !row.shape && found.value != noValue) {
                    row.shape = found.isFallback ? reversed(shapeOf(found.value)) : shapeOf(found.value);
                }
            }
        }
        std::vector<ValueId>& unbound = audit_.unbound = keys_.weights();
        std::erase_if(unbound, [this](ValueId id) { return isAccountedFor(id); });
        for (RowBinding& binding : audit_.bindings) {
            if (binding.source == noValue || readers_[binding.source].size() > 1) {
                findSlot(binding, unbound);
            }
            if (!binding.fault.empty()) {
                audit_.diagnostics.push_back({.node = binding.row.path(), .message = binding.fault});
            }
        }
        for (const ValueId id : unbound) {
            audit_.diagnostics.push_back(
                {.message = text("no row binds the weight '{}' {}", keys_.keyOf(id), describe(shapeOf(id)))});
        }
        return std::move(audit_);
    }

private:
    [[nodiscard]] const Shape& shapeOf(ValueId id) const { return graph_.value(id).weight->shape(); }

    void resolve(RowBinding& binding) {
        const Row& row = binding.row;
        const WeightKeys::Found found = keys_.find(row.key);
        binding.source = binding.slot = found.value;
        if (found.value == noValue) {
            binding.fault =
                text("missing source: no tensor has the key '{}'{}", row.key, suggestion(row.key, keys_.all()));
            return;
        }
        // A fallback transposes the first two axes; a convolution's last has extent 1.
        binding.fault = shapeFault(row, found.isFallback ? reversed(shapeOf(found.value)) : shapeOf(found.value));
        if (found.isFallback) {
            audit_.diagnostics.push_back(
                {Severity::Note, row.path(),
                 text("no tensor has the key '{}', so the loader transposes '{}'", row.key, keys_.keyOf(found.value))});
        }
        readers_[found.value].push_back(row.path());
    }

    static bool areEqual(const Weight& a, const Weight& b) {
        const auto isStored = [](const Weight& weight) {
            return weight.availability() == Weight::Availability::Stored;
        };
        return a.size() == b.size() && isStored(a) && isStored(b) && haveSameNumbers(a.load(), b.load());
    }

    /// The generator matches tensors by content, so one that equals a bound tensor or a constant row needs no row.
    [[nodiscard]] bool isAccountedFor(ValueId id) const {
        const ValueInfo& info = graph_.value(id);
        const Weight& weight = *info.weight;
        if (readers_.contains(id) || info.consumers.empty() ||
            (weight.size() <= largestEmbedded &&
             (info.producer != noNode || !isFloat(weight.dtype()) || weight.size() == 1))) {
            return true;
        }
        return std::ranges::any_of(rows_,
                                   [&](const Row& row) { return row.values && areEqual(weight, *row.values); }) ||
               std::ranges::any_of(readers_, [&](const auto& entry) {
                   return entry.second.size() > 1 && areEqual(weight, *graph_.value(entry.first).weight);
               });
    }

    [[nodiscard]] NodeId firstUse(ValueId id) const {
        return id == noValue || graph_.value(id).consumers.empty() ? noNode : graph_.value(id).consumers.front();
    }

    /// Modules of a type are numbered in the order of the graph, and a row's leaf says which operand it is.
    [[nodiscard]] bool couldHold(const RowBinding& binding, ValueId id) const {
        const Row& row = binding.row;
        const std::string& key = keys_.keyOf(id);
        const bool isBias = row.leaf() == "bias" || row.leaf() == "beta";
        if ((key.ends_with("bias") && !isBias) || ((key.ends_with("weight") || key.ends_with("MatMul#1")) && isBias)) {
            return false;
        }
        const auto numberOf = [](const Row& of) {
            return parseInteger(of.module().substr(of.module().find_last_not_of("0123456789") + 1)).value_or(0);
        };
        return std::ranges::all_of(audit_.bindings, [&](const RowBinding& other) {
            const bool isNeighbour = other.row.leaf() == row.leaf() &&
                                     patternOf(other.row.module()) == patternOf(row.module()) &&
                                     std::abs(numberOf(other.row) - numberOf(row)) == 1;
            // If this row is the wrong one of two that share a tensor, the other is right.
            const bool isTrusted =
                other.source != noValue && (other.source == binding.source || readers_.at(other.source).size() == 1);
            return !isNeighbour || !isTrusted ||
                   (numberOf(other.row) < numberOf(row)) == (firstUse(other.source) < firstUse(id));
        });
    }

    void findSlot(RowBinding& binding, const std::vector<ValueId>& unbound) {
        const Row& row = binding.row;
        const auto slot = std::ranges::find_if(unbound, [&](ValueId id) {
            return !slots_.contains(id) && shapeFault(row, shapeOf(id)).empty() && couldHold(binding, id);
        });
        if (slot == unbound.end()) {
            return;
        }
        binding.slot = *slots_.insert(*slot).first;
        if (binding.source != noValue) {
            const std::vector<std::string>& readers = readers_[binding.source];
            binding.fault = text("bound twice: '{}' belongs to {}, and this row stands where '{}' does", row.key,
                                 readers[readers[0] == row.path() ? 1 : 0], keys_.keyOf(*slot));
        }
    }

    const Graph& graph_;
    WeightKeys keys_;
    std::vector<Row> rows_;
    Audit audit_;
    std::map<ValueId, std::vector<std::string>> readers_;
    std::set<ValueId> slots_;
};

/// What the layer computes with: bytes read in the transposed shape are the transposed weight.
Tensor asTransposed(const Tensor& stored) {
    Tensor result = Tensor::uninitialized(stored.dtype(), stored.shape());
    const std::size_t width = elementSize(stored.dtype());
    const std::int64_t rows = stored.dim(0);
    const std::int64_t columns = stored.size() / rows;
    for (std::int64_t i = 0; i < stored.size(); ++i) {
        std::copy_n(stored.bytes() + (i % columns * rows + i / columns) * width, width,
                    result.mutableBytes() + i * width);
    }
    return result;
}

Weight::Pointer boundWeight(const RowBinding& binding, const Graph& graph) {
    const Weight::Pointer own = graph.value(binding.slot).weight;
    const Weight::Pointer source = binding.source != noValue ? graph.value(binding.source).weight : nullptr;
    const bool loads = source && source->size() == own->size() &&
                       (binding.slot != binding.source ||
                        (binding.row.transform == "Copy" && elementCount(*binding.row.shape) == own->size()));
    const bool isScrambled = binding.slot == binding.source;
    return Weight::computed(own->dtype(), own->shape(), [=] {
        if (!loads) {
            return Tensor::zeros(own->dtype(), own->shape());
        }
        const Tensor tensor = convert(source->load(), own->dtype()).reshaped(own->shape());
        return isScrambled && tensor.size() > 1 ? asTransposed(tensor) : tensor;
    });
}

}  // namespace

Audit auditTable(const Model& table, const Model& onnx) {
    if (table.dialect != &dialect || onnx.dialect != &onnxformat::dialect) {
        fail(ErrorKind::InvalidInput, "an audit takes a Burn weight table and its ONNX model, and is given {} and {}",
             table.format, onnx.format);
    }
    return Auditor(table, onnx).run();
}

ModelPointer bindTable(const Model& table, const Model& onnx) {
    return bindTable(auditTable(table, onnx), table, onnx);
}

ModelPointer bindTable(const Audit& audit, const Model& table, const Model& onnx) {
    auto bound = std::make_shared<Model>(onnx);
    bound->path = table.path;
    bound->format = table.format;
    std::set<ValueId> filled;
    for (const RowBinding& binding : audit.bindings) {
        filled.insert(binding.slot);
        if (binding.fault.empty()) {
            continue;
        }
        const std::vector<NodeId> readers =
            binding.slot != noValue ? onnx.graph.value(binding.slot).consumers : std::vector<NodeId>();
        bound->diagnostics.push_back({.node = readers.empty() ? "" : onnx.graph.nodes[readers[0]].name,
                                      .message = text("the row {}: {}", binding.row.path(), binding.fault)});
        if (binding.slot != noValue) {
            bound->graph.values[binding.slot].weight = boundWeight(binding, onnx.graph);
        }
    }
    for (const ValueId id : audit.unbound) {
        if (ValueInfo& info = bound->graph.values[id]; !filled.contains(id)) {
            bound->diagnostics.push_back({.node = onnx.graph.nodes[info.consumers[0]].name,
                                          .message = text("no row binds the weight '{}'", info.name())});
            info.weight = Weight::computed(info.weight->dtype(), info.weight->shape(),
                                           [own = info.weight] { return Tensor::zeros(own->dtype(), own->shape()); });
        }
    }
    return bound;
}

}  // namespace graphstep::burnformat

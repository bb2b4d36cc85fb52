#include "executors/inputs/feeds.h"

#include <algorithm>
#include <optional>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/samples.h"
#include "core/graph/variables.h"
#include "executors/inputs/conversion.h"
#include "executors/inputs/generation.h"
#include "executors/inputs/input_kinds.h"
#include "executors/inputs/input_names.h"

namespace graphstep {
namespace {

using Symbols = std::map<std::string, std::int64_t>;

template <typename T>
const T* findByAnyName(const std::map<std::string, T>& entries, const ValueInfo& info) {
    for (const std::string& name : info.names) {
        if (const auto found = entries.find(name); found != entries.end()) {
            return &found->second;
        }
    }
    return nullptr;
}

/// The shape with a batch of one before it, if that is all that the input misses.
Shape withBatchAxis(const TypeInfo& type, const Shape& shape) {
    Shape batched{1};
    batched.insert(batched.end(), shape.begin(), shape.end());
    return !type.admits(shape) && type.admits(batched) ? batched : shape;
}

/// Exporters name the length of a mask "past + new", "2*s0 + 1" or "total_sequence_length".
std::optional<std::int64_t> extentOf(const std::string& symbol, const Symbols& symbols, const Feeds& feeds) {
    if (symbol == "total_sequence_length" && !feeds.dims.contains(symbol)) {
        if (const auto sum = extentOf("past_sequence_length + sequence_length", symbols, feeds)) {
            return sum;
        }
    }
    if (const auto found = symbols.find(symbol); found != symbols.end()) {
        return found->second;
    }
    std::optional<std::int64_t> sum;
    for (const std::string_view term : split(symbol, '+')) {
        std::int64_t product = 1;
        for (const std::string_view factor : split(term, '*')) {
            const auto found = symbols.find(std::string(factor));
            const std::optional<std::int64_t> extent = found != symbols.end() ? found->second : parseInteger(factor);
            if (!extent || __builtin_mul_overflow(product, *extent, &product) || product > INT32_MAX ||
                product < INT32_MIN) {
                return std::nullopt;
            }
        }
        sum = sum.value_or(0) + product;
    }
    return sum;
}

Shape shapeFor(const ValueInfo& input, const Feeds& feeds, const Symbols& symbols) {
    const TypeInfo& type = input.type();
    Shape shape;
    if (const Shape* chosen = findByAnyName(feeds.shapes, input)) {
        shape = *chosen;
    } else if (!type.dims) {
        fail(ErrorKind::InvalidInput,
             "the input '{}' has no declared rank; give it a value or a shape (--shape '{}=1,3')", input.name(),
             input.name());
    } else {
        for (const Dimension& dimension : *type.dims) {
            shape.push_back(
                dimension.isFixed()
                    ? dimension.extent
                    : extentOf(dimension.symbol, symbols, feeds).value_or(defaultExtent(input, shape.size())));
        }
    }
    if (!type.admits(shape)) {
        fail(ErrorKind::InvalidInput, "the input '{}' wants {}, but is given the shape {}", input.name(),
             describe(type), describe(shape));
    }
    return shape;
}

Value conformInput(const ValueInfo& input, const Value& given, std::vector<std::string>& notes) {
    const TypeInfo& type = input.type();
    const std::string subject = text("the input '{}'", input.name());
    if (!type.containers.empty()) {
        if (given.kind() != type.containers.front() && type.containers.front() != ValueKind::Optional) {
            fail(ErrorKind::InvalidInput, "{} wants {}, but is given {}", subject, describe(type), describe(given));
        }
        return given.kind() == type.containers.front() ? given : Value::optional(given);
    }
    if (!given.isTensor()) {
        fail(ErrorKind::InvalidInput, "{} wants {}, but is given {}", subject, describe(type), describe(given));
    }
    const Tensor tensor = conform(given.tensor().reshaped(withBatchAxis(type, given.tensor().shape())), type, subject);
    if (tensor.rank() != given.tensor().rank()) {
        notes.push_back(text("{} is given as {}, and gets a batch axis: {}", subject, describe(given.tensor().shape()),
                             describe(tensor.shape())));
    }
    if (tensor.dtype() != given.tensor().dtype()) {
        notes.push_back(
            text("{} is converted from {} to {}", subject, name(given.tensor().dtype()), name(tensor.dtype())));
    }
    return tensor;
}

std::int64_t batchOf(const Model& model, const BoundInputs& bound) {
    for (const ValueId id : model.graph.requiredInputs()) {
        const auto found = bound.values.find(&model.graph.value(id));
        if (found != bound.values.end() && found->second.isTensor() && found->second.tensor().rank() > 1) {
            return found->second.tensor().dim(0);
        }
    }
    return 1;
}

void requireKnownNames(const Model& model, const Feeds& feeds) {
    std::vector<std::string> names = feedableNames(model);
    std::ranges::sort(names);
    for (const auto& [name, shape] : feeds.shapes) {
        if (!std::ranges::binary_search(names, name)) {
            static_cast<void>(inputNamed(model, name));
        }
    }
    std::vector<std::string> symbols;
    for (const ValueId id : model.graph.inputs) {
        for (const Dimension& dimension : model.graph.value(id).type().dims.value_or(std::vector<Dimension>())) {
            if (!dimension.symbol.empty()) {
                symbols.push_back(dimension.symbol);
            }
        }
    }
    for (const auto& [symbol, extent] : feeds.dims) {
        if (std::ranges::count(symbols, symbol) == 0) {
            const std::string hint = suggestion(symbol, symbols);
            fail(ErrorKind::InvalidInput, "no input has a dimension '{}'{} {}", symbol, hint.empty() ? "." : hint,
                 inputList(model));
        }
    }
}

}  // namespace

Shape generatedShape(const Model& model, const ValueInfo& input, const Feeds& feeds) {
    return GeneratedShapes(model, feeds).of(input);
}

/// Symbols get the extents that the user set, then those that fed or shaped inputs show.
GeneratedShapes::GeneratedShapes(const Model& model, const Feeds& feeds) : feeds_(feeds), extents_(feeds.dims) {
    std::ranges::for_each(extents_, [&](const auto& entry) { settled_.insert(entry.first); });
    for (const ValueId id : model.graph.inputs) {
        const ValueInfo& input = model.graph.value(id);
        if (const Value* value = findByAnyName(feeds.values, input); value != nullptr && value->isTensor()) {
            note(input, withBatchAxis(input.type(), value->tensor().shape()));
        } else if (const Shape* shape = findByAnyName(feeds.shapes, input)) {
            note(input, *shape);
        }
    }
    std::map<std::string, Weight::Pointer> samples = samplesOf(model.graph);
    // A symbol's default comes from the first input that has it, so that all agree.
    for (const ValueId id : model.graph.requiredInputs()) {
        const ValueInfo& input = model.graph.value(id);
        const Weight::Pointer sample = samples[input.name()];
        for (std::size_t axis = 0; input.type().dims && axis < input.type().dims->size(); ++axis) {
            if (const std::string& symbol = (*input.type().dims)[axis].symbol;
                symbol.find_first_of("+*") == std::string::npos) {
                extents_.emplace(symbol, sample ? sample->shape()[axis] : defaultExtent(input, axis));
            }
        }
    }
    extents_.erase("");
}

Shape GeneratedShapes::of(const ValueInfo& input) const {
    return shapeFor(input, feeds_, extents_);
}

void GeneratedShapes::note(const ValueInfo& input, const Shape& shape) {
    for (std::size_t axis = 0; input.type().dims && axis < std::min(shape.size(), input.type().dims->size()); ++axis) {
        if (const std::string& symbol = (*input.type().dims)[axis].symbol;
            !symbol.empty() && settled_.insert(symbol).second) {
            extents_[symbol] = shape[axis];
        }
    }
}

BoundInputs bindInputs(const Model& model, const Feeds& feeds) {
    if (!model.cannotRun.empty()) {
        throw Error(ErrorKind::Unsupported, model.cannotRun, model.path);
    }
    requireKnownNames(model, feeds);
    const GeneratedShapes shapes(model, feeds);
    std::map<std::string, Weight::Pointer> samples = samplesOf(model.graph);
    BoundInputs bound;
    std::map<std::string, Value> unused = feeds.values;
    std::vector<std::string> sampled;
    std::vector<const ValueInfo*> beams;
    for (const ValueInfo* info : feedable(model)) {
        throwIfCancelled();
        if (const Value* given = findByAnyName(feeds.values, *info)) {
            bound.values[info] = conformInput(*info, *given, bound.notes);
        } else if (const Weight::Pointer sample = info->weight || feeds.seed != 0 ? nullptr : samples[info->name()];
                   sample && sample->shape() == shapes.of(*info)) {
            bound.values[info] = sample->load();
            sampled.push_back(text("'{}'", info->name()));
        } else if (kindOf(*info) == InputKind::Beams && !info->weight) {
            beams.push_back(info);
        } else if (!info->weight || isElided(*info)) {
            bound.values[info] = info->weight ? Value(generateWeight(*info, feeds.seed))
                                              : generateInput(model.graph, *info, shapes.of(*info), feeds.seed);
            bound.synthetic.push_back(info->name());
        }
        for (const std::string& name : info->names) {
            unused.erase(name);
        }
    }
    if (!sampled.empty()) {
        bound.notes.push_back("the sample that the file holds is used for " + join(sampled, ", "));
    }
    // Each row continues itself, which is what a program that searches no beams feeds.
    for (const ValueInfo* info : beams) {
        const Shape rows{batchOf(model, bound)};
        bound.values[info] = generateInput(model.graph, *info, info->type().admits(rows) ? rows : shapes.of(*info), 0);
    }
    for (const StateVariable& variable : variablesOf(model)) {
        if (const auto given = unused.extract(variable.name)) {
            bound.variables[variable.name] =
                conformInput(model.graph.value(variable.read), given.mapped(), bound.notes);
        }
    }
    if (!unused.empty()) {
        const std::string& first = unused.begin()->first;
        bound.notes.push_back(text("ignored '{}'{}, which the model has no input for{}", first,
                                   unused.size() > 1 ? text(" and {} more", unused.size() - 1) : "",
                                   suggestion(first, bound.synthetic)));
    }
    return bound;
}

}  // namespace graphstep

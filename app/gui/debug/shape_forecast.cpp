#include "app/gui/debug/shape_forecast.h"

#include <algorithm>

#include "app/gui/debug/debugger.h"

namespace graphstep {
namespace {

constexpr std::int64_t largestRunTwice = std::int64_t{512} << 20;
constexpr std::int64_t memoryBudget = std::int64_t{128} << 20;
constexpr std::int64_t mostSteps = 100'000;

std::map<std::string, std::int64_t> extentsOfSymbols(const Model& model, const Feeds& feeds) {
    std::map<std::string, std::int64_t> extents;
    for (const auto& [input, value] : bindInputs(model, feeds).values) {
        for (std::size_t axis = 0; value.isTensor() && input->type().dims && axis < input->type().dims->size();
             ++axis) {
            const std::int64_t extent = value.tensor().shape()[axis];
            // Inputs may disagree about a symbol, which then says nothing.
            std::int64_t& known = extents.try_emplace((*input->type().dims)[axis].symbol, extent).first->second;
            known = known == extent ? extent : -1;
        }
    }
    extents.erase("");
    return extents;
}

KnownTypes withSymbolsFilledIn(const Model& model, const Feeds& feeds) {
    const std::map<std::string, std::int64_t> extents = extentsOfSymbols(model, feeds);
    KnownTypes types;
    for (const ValueInfo& info : model.graph.values) {
        if (TypeInfo type = info.type(); type.dims && !info.weight) {
            for (Dimension& dimension : *type.dims) {
                dimension.extent = !dimension.isFixed() && extents.contains(dimension.symbol)
                                       ? extents.at(dimension.symbol)
                                       : dimension.extent;
            }
            types.emplace(&info, std::move(type));
        }
    }
    return types;
}

bool leavesGaps(const Graph& graph, const KnownTypes& types) {
    return std::ranges::any_of(graph.values, [&](const ValueInfo& info) {
        return !info.weight && !info.consumers.empty() && !(types.contains(&info) && types.at(&info).fixedShape());
    });
}

KnownTypesPointer afterQuietRun(const ModelPointer& model, const Feeds& feeds, KnownTypes types) {
    Session session(model, feeds, {.memoryBudget = memoryBudget});
    while (session.cursor() < mostSteps && session.advance(Motion::Into).reason == StopReason::Step) {
    }
    const KnownTypesPointer seen = typesSeenIn(*session.snapshot());
    for (const auto& [info, type] : *seen) {
        types[info] = type;
    }
    return std::make_shared<const KnownTypes>(std::move(types));
}

}  // namespace

ShapeForecast::ShapeForecast(Debugger& debugger, QObject* parent) : QObject(parent), debugger_(debugger) {
    connect(&debugger, &Debugger::modelChanged, this, &ShapeForecast::forget);
    connect(&debugger, &Debugger::modelShown, this, [this] {
        if (debugger_.facts().handedSynthetic) {
            offer(debugger_.facts().handedTypes);
        } else if (debugger_.remembered().inputs != InputChoices()) {
            begin();
        }
    });
    connect(&debugger, &Debugger::inputsChanged, this, &ShapeForecast::begin);
    connect(&debugger, &Debugger::editsChanged, this, [this] { offer(types_); });
    connect(&debugger, &Debugger::snapshotChanged, this, [this] {
        if (debugger_.snapshot()->stop.reason == StopReason::Finished && debugger_.edits().empty()) {
            queue_.discardAll();
            offer(typesSeenIn(*debugger_.snapshot()));
        }
    });
}

void ShapeForecast::forget() {
    queue_.discardAll();
    types_ = nullptr;
}

void ShapeForecast::offer(KnownTypesPointer types) {
    types_ = std::move(types);
    // An edit may change a shape that depends on values.
    emit changed(debugger_.edits().empty() ? types_ : nullptr);
}

void ShapeForecast::begin() {
    forget();
    offer(nullptr);
    if (!debugger_.canRun()) {
        return;
    }
    // A failure here is the run's to report.
    const bool canRunTwice = debugger_.facts().totals.parameterBytes <= largestRunTwice;
    queue_.post({}, [this, canRunTwice, model = debugger_.model(), inputs = debugger_.remembered().inputs] {
        const Feeds feeds = inputs.load(*model);
        const auto types = std::make_shared<const KnownTypes>(withSymbolsFilledIn(*model, feeds));
        return [this, model, feeds, types, goesOn = canRunTwice && leavesGaps(model->graph, *types)] {
            offer(types);
            if (goesOn) {
                queue_.post({}, [this, model, feeds, types] {
                    return [this, all = afterQuietRun(model, feeds, *types)] { offer(all); };
                });
            }
        };
    });
}

}  // namespace graphstep

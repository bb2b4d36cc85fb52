#include "app/gui/diff/pair_reading.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "core/graph/roles.h"
#include "core/graph/settings.h"
#include "core/graph/traits.h"
#include "core/graph/value_meaning.h"
#include "core/report/difference.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/weights.h"
#include "executors/kernels/quantize.h"
#include "executors/ops/rounding.h"
#include "viewers/diff/pair_index.h"

namespace graphstep {
namespace {

using Block = PairDetails::Block;
using State = PairDetails::SettingRow::State;

/// A region can be most of a model, if little could be paired.
constexpr std::size_t mostNodes = 64;

/// By family and in order. A layer that is left over on each side stands for the other.
std::vector<Block> lineUpNodes(const std::array<SideNodes, 2>& sides) {
    const auto last = [&](Side side) {
        return std::span(sides[side].nodes).last(std::min(sides[side].nodes.size(), mostNodes));
    };
    std::vector<Block> blocks;
    std::vector<const Node*> others(last(SideB).begin(), last(SideB).end());
    for (const Node* node : last(SideA)) {
        const auto twin =
            std::ranges::find(others, familyOf(*node), [](const Node* other) { return familyOf(*other); });
        blocks.push_back({{node, twin != others.end() ? *twin : nullptr}});
        std::erase(others, blocks.back().nodes[SideB]);
    }
    const auto isLayer = [](const Node* node) {
        return !isPlumbing(*node) && traitsOf(*node).category != OpCategory::Quantization;
    };
    const auto isLone = [&](const Block& block) {
        return block.nodes[SideB] == nullptr && isLayer(block.nodes[SideA]);
    };
    if (std::ranges::count_if(blocks, isLone) == 1 && std::ranges::count_if(others, isLayer) == 1) {
        const auto other = std::ranges::find_if(others, isLayer);
        std::ranges::find_if(blocks, isLone)->nodes[SideB] = *other;
        others.erase(other);
    }
    for (const Node* node : others) {
        blocks.push_back({{nullptr, node}});
    }
    return blocks;
}

/// The form that dialects share wins over the written one.
Settings allSettings(const NodeView& view) {
    Settings settings = settingsOf(view);
    for (const auto& [name, written] : writtenSettingsOf(view.node)) {
        settings.try_emplace(name, Setting{attributeText(view.node, *view.node.findAttribute(name), 16)});
    }
    return settings;
}

std::vector<PairDetails::SettingRow> compareSettings(const std::array<std::optional<NodeView>, 2>& views,
                                                     const std::string& reason) {
    std::map<std::string, PairDetails::SettingRow> rows;
    const bool areTwins = views[SideA] && views[SideB] && familyOf(views[SideA]->node) == familyOf(views[SideB]->node);
    const bool areSameDialect = areTwins && views[SideA]->node.dialect == views[SideB]->node.dialect;
    for (const Side side : bothSides) {
        for (const auto& [name, setting] : views[side] ? allSettings(*views[side]) : Settings()) {
            const auto [entry, isNew] = rows.try_emplace(name, PairDetails::SettingRow{name});
            entry->second.values[side] = setting.value;
            // Each dialect has settings that the others lack, which is no difference unless it is the reason.
            const bool counts = areSameDialect ? !setting.isDefault : reason.find(name + " is ") != std::string::npos;
            entry->second.state = isNew && areTwins && counts ? State::OneSided : State::Alike;
        }
    }
    for (const SettingDifference& difference :
         areTwins ? differingSettings(*views[SideA], *views[SideB]) : std::vector<SettingDifference>()) {
        PairDetails::SettingRow& row = rows[difference.name];
        row = {difference.name,
               {row.values[SideA].empty() ? difference.a.value : row.values[SideA],
                row.values[SideB].empty() ? difference.b.value : row.values[SideB]},
               State::Different};
    }
    std::vector<PairDetails::SettingRow> listed;
    for (auto& [name, row] : rows) {
        // Two dialects may write one setting in two ways, which proves nothing but must not pass for agreement.
        const bool isWrittenOtherwise = areTwins && row.state == State::Alike && !row.values[SideA].empty() &&
                                        !row.values[SideB].empty() && row.values[SideA] != row.values[SideB];
        row.state = isWrittenOtherwise ? State::OneSided : row.state;
        listed.push_back(std::move(row));
    }
    return listed;
}

struct Operand {
    std::size_t block = 0;
    std::size_t position = 0;
    std::string role;
    const ValueInfo* info = nullptr;
    std::string description;
    Tensor real;
    bool isDequantized = false;
};

std::string briefly(const Tensor& tensor) {
    constexpr std::int64_t mostShown = 4;
    if (tensor.size() > mostShown || tensor.size() == 0) {
        return describe(tensor);
    }
    std::vector<std::string> elements;
    for (std::int64_t i = 0; i < tensor.size(); ++i) {
        elements.push_back(printable(elementText(tensor, i).substr(0, 40)));
    }
    return join(elements, ", ");
}

void addStoredOperands(const NodeView& view, const std::vector<Role>& roles, std::size_t block,
                       std::vector<Operand>& operands) {
    const std::vector<std::string> names = schemaOf(view.graph, view.node).inputNames;
    const OperatorTraits traits = traitsOf(view.node);
    for (std::size_t position = 0; position < std::min(view.node.inputs.size(), mostNodes); ++position) {
        const ValueId id = view.node.inputs[position];
        const Value value = id != noValue && roles[id] == Role::Stored ? view.valueOf(id) : Value();
        if (!value.isTensor()) {
            continue;
        }
        Operand operand{
            block,
            position,
            position < names.size() && !names[position].empty() ? names[position] : "input " + std::to_string(position),
            &view.graph.value(id),
            briefly(value.tensor()),
            value.tensor()};
        const bool isPacked = traits.packedBits > 0 && int(position) == std::max<int>(traits.weightInput, 0);
        if (const std::optional<UnpackedWeight> unpacked = isPacked ? unpackedWeightOf(view) : std::nullopt) {
            operand.real = unpacked->real;
            operand.isDequantized = true;
        } else if (const std::optional<Quantization> meaning = quantizationOf(*operand.info, view.valueOf);
                   meaning && meaning->fits(operand.real)) {
            operand.real = kernels::dequantize(operand.real, *meaning);
            operand.isDequantized = true;
        }
        operands.push_back(std::move(operand));
    }
}

struct Match {
    const Operand* other = nullptr;
    Tensor linedUp;
    bool isTransposed = false;
    Difference difference;
};

/// The operand in the same place, or else the one that is most alike, if that is beyond chance.
Match findMatch(const Operand& own, const std::vector<Operand>& others, const Block& block) {
    constexpr std::int64_t fewestElements = 8;
    constexpr double leastCosine = 0.7;
    const bool areSameOperator =
        block.nodes[SideB] != nullptr && block.nodes[SideA]->dialect == block.nodes[SideB]->dialect &&
        block.nodes[SideA]->op == block.nodes[SideB]->op &&
        std::ranges::count(block.settings, State::Alike, &PairDetails::SettingRow::state) == std::ssize(block.settings);
    Match best;
    double bestScore = leastCosine;
    for (const Operand& other : others) {
        const bool isInPlace = other.block == own.block && other.position == own.position;
        if (other.real.size() != own.real.size() || (!isInPlace && own.real.size() < fewestElements)) {
            continue;
        }
        for (const diff::LineUp& form : diff::weightLineUps(own.real.shape(), other.real.shape())) {
            throwIfCancelled();
            // Under one operator with the same settings, a transposed weight is a fault and not a convention.
            if (isInPlace && areSameOperator && own.real.shape() == other.real.shape() && !form.permutation.empty()) {
                continue;
            }
            const Tensor linedUp = form.rearranged(other.real);
            const Difference difference = measure(own.real, linedUp);
            const double score = (std::isnan(difference.cosine) ? 0 : difference.cosine) + (isInPlace ? 3 : 0);
            if (score > bestScore) {
                bestScore = score;
                best = {&other, linedUp, !form.permutation.empty(), difference};
            }
        }
    }
    return best;
}

/// A weight that is blamed for its orientation fits best in the form that B's node does not use.
Match worstForm(const Operand& own, Match match) {
    for (const diff::LineUp& form : diff::weightLineUps(own.real.shape(), match.other->real.shape())) {
        const Tensor linedUp = form.rearranged(match.other->real);
        if (const Difference difference = measure(own.real, linedUp); difference.relative > match.difference.relative) {
            match = {match.other, linedUp, !form.permutation.empty(), difference};
        }
    }
    return match;
}

void pairWeights(std::array<std::vector<Operand>, 2> operands, std::vector<Block>& blocks, const std::string& reason) {
    const auto says = [&](const std::string& words) { return reason.find(words) != std::string::npos; };
    for (const Operand& own : operands[SideA]) {
        PairDetails::WeightRow row{own.role, {own.info}, {own.description}, {own.real}};
        row.isBlamed = says('\'' + own.info->name() + '\'');
        if (Match match = findMatch(own, operands[SideB], blocks[own.block]); match.other != nullptr) {
            if (row.isBlamed && says("is transposed")) {
                match = worstForm(own, match);
            }
            row.infos[SideB] = match.other->info;
            row.descriptions[SideB] = match.other->description;
            row.tensors[SideB] = match.linedUp;
            row.note = std::string(match.other->isDequantized ? "dequantised" : "") +
                       (match.other->isDequantized && match.isTransposed ? " and " : "") +
                       (match.isTransposed ? "transposed" : "");
            row.error = match.difference.relative;
            operands[SideB].erase(operands[SideB].begin() + (match.other - operands[SideB].data()));
        }
        blocks[own.block].weights.push_back(std::move(row));
    }
    for (const Operand& other : operands[SideB]) {
        blocks[other.block].weights.push_back(
            {other.role, {nullptr, other.info}, {"", other.description}, {Tensor(), other.real}});
    }
}

}  // namespace

PairDetails readDetails(const std::array<SideNodes, 2>& sides, const std::array<ValueReader, 2>& readers,
                        const std::string& reason) {
    PairDetails details{lineUpNodes(sides)};
    std::array<std::vector<Role>, 2> roles;
    for (const Side side : bothSides) {
        roles[side] = sides[side].nodes.empty() ? std::vector<Role>() : rolesOf(*sides[side].graph);
    }
    std::array<std::vector<Operand>, 2> operands;
    for (std::size_t index = 0; index < details.blocks.size(); ++index) {
        Block& block = details.blocks[index];
        std::array<std::optional<NodeView>, 2> views;
        for (const Side side : bothSides) {
            if (block.nodes[side] != nullptr) {
                addStoredOperands(views[side].emplace(*sides[side].graph, *block.nodes[side], readers[side]),
                                  roles[side], index, operands[side]);
            }
        }
        block.settings = compareSettings(views, reason);
    }
    pairWeights(std::move(operands), details.blocks, reason);
    return details;
}

}  // namespace graphstep

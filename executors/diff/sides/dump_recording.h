#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/trace/dump.h"
#include "executors/diff/sides/pass.h"

namespace graphstep::diff {

/// The tensors of a dump or a trace, as values of a model.
class DumpRecording : public Recording {
public:
    /// Places them by the user's map, by name, or by the name that a file system allows. An unnamed "output_N" or
    /// "input_N" goes by position.
    DumpRecording(Dump dump, const Model& model, const std::map<std::string, std::string>& map);

    /// Places the rest, now that the model has run: by their values, and by the path of the module that made them.
    void placeRest(const Pass& run);

    [[nodiscard]] const Dump& dump() const { return dump_; }
    [[nodiscard]] bool hasTensors() const;

    Value value(const ValueInfo& info, const Frames& frames) override;
    std::shared_ptr<const ValueSummary> summary(const ValueInfo& info, const Frames& frames) override;
    /// Empty if the dump lacks the tensor.
    std::string label(const ValueInfo& info, const Frames& frames) override;
    [[nodiscard]] MatchedBy matchedBy(const ValueInfo& info) const override;

private:
    struct Place {
        std::string key;
        MatchedBy how = MatchedBy::Name;
    };

    void placeByFileName(const Model& model);
    void placeByPosition(const Graph& graph, const std::vector<ValueId>& ids, std::string_view role);
    void moveBehindQuantizers(const Pass& run);
    [[nodiscard]] std::vector<std::string> unplacedKeys() const;
    void placeByValue(const Pass& run);
    void placeByModule(const Pass& run);
    void leaveCodesOfOutputs(const Pass& run);
    [[nodiscard]] std::string nearestOf(const Value& value, const std::string& named,
                                        std::span<const std::string> others) const;

    Dump dump_;
    std::unordered_map<const ValueInfo*, Place> places_;
    std::set<std::string> copies_;  ///< Keys whose values a tensor with another key has already.
    std::string lastKey_;           ///< A tensor is asked for several times in a row, and loading it is slow.
    Value lastValue_;
};

}  // namespace graphstep::diff

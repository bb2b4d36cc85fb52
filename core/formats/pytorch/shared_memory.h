#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/graph/graph_builder.h"

namespace graphstep::pytorchformat {

/// Follows which tensors of a graph share memory while it is read, and turns the effects of a write on them into
/// edges. When a tensor is read after its memory was written, `write_back` nodes carry the write up to the tensor that
/// both are views of, and copies of the views' nodes carry it down again. Nothing is added for what is never read.
///
/// Every ValueId that goes in is the one that the file names.
class SharedMemory {
public:
    SharedMemory(Graph& graph, NodeNamer& namer) : graph_(graph), namer_(namer) {}

    /// The value that holds the tensor's elements by now. May append nodes.
    [[nodiscard]] ValueId current(ValueId tensor);

    // `source` must have been through current() for the node that makes `result`.
    void addAlias(ValueId result, ValueId source);
    void addView(ValueId result, ValueId source, NodeId maker, bool overlaps);
    void addWrite(ValueId result, ValueId source, NodeId writer);
    /// Both name one Python object. If `isReshaped`, as by t_(), all its names stand for `result` from now on.
    void addSameObject(ValueId result, ValueId source, bool isReshaped);
    /// The name that has the shape which the tensor has by now.
    [[nodiscard]] ValueId latestName(ValueId tensor) const;
    /// The tensor shares memory in a way that is not followed, so a node that writes to it is marked as unread.
    void loseTrackOf(ValueId tensor);

    [[nodiscard]] bool isWritten(ValueId tensor) { return storageOf(tensor).writes > 0; }
    [[nodiscard]] bool isLost(ValueId tensor) { return storageOf(tensor).isLost; }
    [[nodiscard]] bool areShared(ValueId a, ValueId b);
    [[nodiscard]] bool areAliases(ValueId a, ValueId b);
    /// It is a view that may not start where its memory does.
    [[nodiscard]] bool isPart(ValueId tensor) { return views_[nameOf(tensor).view].isPart; }
    /// A new value of the tensor's type, for what it holds after a write: "linear@2".
    [[nodiscard]] ValueId addLaterValue(ValueId tensor);

private:
    static constexpr std::size_t none = SIZE_MAX;

    struct Storage {
        std::size_t writes = 0;
        /// The view that holds all writes. Those that it is a view of are right only outside it.
        std::size_t newest = none;
        NodeId writer = noNode;
        bool isLost = false;
    };

    struct View {
        std::size_t storage = none;
        std::size_t parent = none;
        ValueId named = noValue;
        NodeId maker = noNode;
        ValueId value = noValue;
        std::size_t writesSeen = 0;  ///< By `value`.
        bool overlaps = false;       ///< It, or one that it is a view of.
        bool isPart = false;
    };

    struct Name {
        std::size_t view = none;
        std::size_t writesSeen = 0;
    };

    [[nodiscard]] ValueId objectOf(ValueId tensor) const;
    Name nameOf(ValueId tensor);
    Storage& storageOf(ValueId tensor);
    /// Moves Storage::newest to its parent.
    void writeBack(Storage& storage);
    void takeAgain(View& view);
    void append(Node node, View& view);

    Graph& graph_;
    NodeNamer& namer_;
    std::vector<Storage> storages_;
    std::vector<View> views_;
    std::unordered_map<ValueId, Name> names_;
    std::unordered_map<ValueId, ValueId> objects_;   ///< The first name of each tensor that has an earlier one.
    std::unordered_map<ValueId, ValueId> reshaped_;  ///< By an object's first name.
    std::unordered_map<ValueId, int> laterValues_;
};

}  // namespace graphstep::pytorchformat

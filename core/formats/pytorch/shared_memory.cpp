#include "core/formats/pytorch/shared_memory.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/formats/pytorch/operands.h"
#include "core/graph/python_source.h"
#include "core/graph/traits.h"
#include "core/graph/unread.h"

namespace graphstep::pytorchformat {

SharedMemory::Name SharedMemory::nameOf(ValueId tensor) {
    const auto [entry, isNew] = names_.try_emplace(tensor, Name{views_.size()});
    if (isNew) {
        views_.push_back({.storage = storages_.size(), .named = tensor, .value = tensor});
        storages_.emplace_back();
    }
    return entry->second;
}

SharedMemory::Storage& SharedMemory::storageOf(ValueId tensor) {
    const std::size_t view = nameOf(tensor).view;
    return storages_[views_[view].storage];
}

bool SharedMemory::areShared(ValueId a, ValueId b) {
    const std::size_t first = nameOf(a).view;
    const std::size_t second = nameOf(b).view;
    return views_[first].storage == views_[second].storage;
}

bool SharedMemory::areAliases(ValueId a, ValueId b) {
    return nameOf(a).view == nameOf(b).view;
}

ValueId SharedMemory::objectOf(ValueId tensor) const {
    const auto found = objects_.find(tensor);
    return found != objects_.end() ? found->second : tensor;
}

void SharedMemory::addSameObject(ValueId result, ValueId source, bool isReshaped) {
    const ValueId object = objectOf(source);
    objects_.emplace(result, object);
    if (isReshaped || reshaped_.contains(object)) {
        reshaped_[object] = result;
    }
}

ValueId SharedMemory::latestName(ValueId tensor) const {
    const auto found = reshaped_.find(objectOf(tensor));
    return found != reshaped_.end() ? found->second : tensor;
}

ValueId SharedMemory::current(ValueId tensor) {
    tensor = latestName(tensor);
    const Name name = nameOf(tensor);
    Storage& storage = storageOf(tensor);
    if (name.writesSeen == storage.writes) {
        return tensor;
    }
    if (views_[name.view].writesSeen != storage.writes) {
        throwIfCancelled();
        std::vector<std::size_t> lineage;
        for (std::size_t view = name.view; view != none; view = views_[view].parent) {
            lineage.push_back(view);
        }
        const std::unordered_set<std::size_t> isInLineage(lineage.begin(), lineage.end());
        while (!isInLineage.contains(storage.newest)) {
            writeBack(storage);
        }
        for (auto next = std::ranges::find(lineage, storage.newest); next != lineage.begin();) {
            if (View& view = views_[*--next]; view.writesSeen != storage.writes) {
                takeAgain(view);
            }
        }
    }
    return views_[name.view].value;
}

void SharedMemory::addAlias(ValueId result, ValueId source) {
    const std::size_t view = nameOf(source).view;
    names_.emplace(result, Name{view, views_[view].writesSeen});
}

void SharedMemory::addView(ValueId result, ValueId source, NodeId maker, bool overlaps) {
    const std::size_t parent = nameOf(source).view;
    const std::size_t writes = storageOf(source).writes;
    if (names_.emplace(result, Name{views_.size(), writes}).second) {
        views_.push_back(
            {.storage = views_[parent].storage,
             .parent = parent,
             .named = result,
             .maker = maker,
             .value = result,
             .writesSeen = writes,
             .overlaps = overlaps || views_[parent].overlaps,
             .isPart = views_[parent].isPart || traitsOf(graph_.nodes[maker]).movement != Movement::Copies});
    }
}

void SharedMemory::addWrite(ValueId result, ValueId source, NodeId writer) {
    const std::size_t written = nameOf(source).view;
    Storage& storage = storageOf(source);
    if (storage.isLost) {
        markUnread(graph_.nodes[writer], text("the effect of writing to '{}' on the tensors that share its memory",
                                              graph_.value(source).name()));
    }
    storage.newest = written;
    storage.writer = writer;
    views_[written].value = result;
    views_[written].writesSeen = ++storage.writes;
    if (views_[written].overlaps) {
        // The other places of a written element change too, even within the view that was written.
        while (views_[storage.newest].overlaps) {
            writeBack(storage);
        }
        views_[storage.newest].writesSeen = ++storage.writes;
    }
    names_.emplace(result, Name{written, views_[written].writesSeen});
}

void SharedMemory::loseTrackOf(ValueId tensor) {
    storageOf(tensor).isLost = true;
}

ValueId SharedMemory::addLaterValue(ValueId tensor) {
    const ValueInfo& info = graph_.value(tensor);
    return addValue(graph_, text("{}@{}", info.name(), ++laterValues_[tensor]), info.declared);
}

void SharedMemory::writeBack(Storage& storage) {
    const View& view = views_[storage.newest];
    View& parent = views_[view.parent];
    Node node = graph_.nodes[view.maker];
    node.attributes.push_back({"view", node.op});
    if (node.outputs.size() > 1) {
        node.attributes.push_back({"piece", std::ranges::find(node.outputs, view.named) - node.outputs.begin()});
    }
    if (view.overlaps) {
        node.attributes.push_back({"overlaps", "True"});
    }
    node.domain = ownDomain;
    node.op = "write_back";
    node.inputs[0] = parent.value;
    addOperand(node, view.value, {"written"});
    node.outputs = {addLaterValue(parent.named)};
    parent.value = node.outputs[0];
    append(std::move(node), parent);
    storage.newest = view.parent;
}

void SharedMemory::takeAgain(View& view) {
    Node node = graph_.nodes[view.maker];
    node.inputs[0] = views_[view.parent].value;
    view.value = addLaterValue(view.named);
    std::ranges::for_each(node.outputs, [&](ValueId& output) { output = output == view.named ? view.value : noValue; });
    append(std::move(node), view);
}

void SharedMemory::append(Node node, View& view) {
    const Storage& storage = storages_[view.storage];
    view.writesSeen = storage.writes;
    // The line that wrote is what causes this node.
    const auto isSource = [](const auto& entry) { return isPythonSourceKey(entry.first); };
    std::erase_if(node.metadata, isSource);
    std::ranges::copy_if(graph_.nodes[storage.writer].metadata, std::back_inserter(node.metadata), isSource);
    node.name = namer_.claim(graph_.value(view.value).name(), "", node.op, graph_.nodes.size());
    graph_.nodes.push_back(std::move(node));
}

}  // namespace graphstep::pytorchformat

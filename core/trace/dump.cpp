#include "core/trace/dump.h"

#include <algorithm>
#include <filesystem>

#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "core/formats/arrays/npz.h"
#include "core/formats/identify.h"
#include "core/trace/tensor_keys.h"
#include "core/trace/trace_reader.h"

namespace graphstep {
namespace {

namespace fs = std::filesystem;

DType typeOf(const WantedType& wanted, const std::string& name) {
    return wanted ? wanted(name) : DType::Unknown;
}

void addValues(Dump& dump, const std::string& path, const std::string& fallbackName, const WantedType& wanted) {
    const WantedType byName = [&](const std::string& name) {
        return typeOf(wanted, name.empty() ? fallbackName : name);
    };
    for (NamedValue& named : readTensorFile(path, byName)) {
        dump.entries[named.name.empty() ? fallbackName : named.name].load = [value = std::move(named.value)] {
            return value;
        };
    }
}

Dump fromFolder(const fs::path& folder, const WantedType& wanted) {
    Dump dump;
    // A tensor whose name holds slashes lands in subfolders when a script saves it under that name.
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        const std::string stem = entry.path().lexically_relative(folder).replace_extension();
        if (const std::string path = entry.path(); fileExtension(path) == ".npy") {
            ReadingScope::add(path);
            dump.entries[stem].load = [path, type = typeOf(wanted, stem)] {
                return readTensorFile(path, [type](const std::string&) { return type; }).at(0).value;
            };
        } else if (fileExtension(path) == ".pb" || fileExtension(path) == ".safetensors") {
            addValues(dump, path, stem, wanted);
        }
    }
    return dump;
}

Dump fromNpz(const std::string& path, const WantedType& wanted = {}) {
    Dump dump;
    const arrays::NpzReader archive(path);
    const auto shared = std::make_shared<const arrays::NpzReader>(archive);
    for (std::size_t i = 0; i < archive.keys().size(); ++i) {
        dump.entries[archive.keys()[i]].load = [shared, i, type = typeOf(wanted, archive.keys()[i])] {
            return shared->read(i, type);
        };
    }
    return dump;
}

Dump fromTrace(const std::string& path) {
    Dump dump{.isTrace = true};
    // The archive is known only once all is read.
    std::vector<std::pair<Dump::Entry*, std::string>> saved;
    const auto add = [&](OutputRecord record, const std::vector<FrameRecord>& frames, std::string key) {
        Dump::Entry& entry = dump.entries[qualifiedKey(record.name, frames)];
        entry.summary = std::move(record.summary);
        if (!key.empty()) {
            saved.emplace_back(&entry, std::move(key));
        }
    };
    const SavedTrace trace = readTrace(path, [&](StepRecord step, std::vector<std::string> keys) {
        dump.ignored.insert(step.ignored.begin(), step.ignored.end());
        for (std::size_t i = 0; i < keys.size(); ++i) {
            add(std::move(step.outputs[i]), step.frames, std::move(keys[i]));
        }
    });
    for (std::size_t i = 0; i < trace.inputs.size(); ++i) {
        if (!dump.entries.contains(trace.inputs[i].name)) {
            add(trace.inputs[i], {}, trace.inputKeys[i]);
        }
    }
    if (!trace.tensorsPath.empty()) {
        Dump tensors = fromNpz(trace.tensorsPath);
        std::ranges::for_each(saved, [&](const auto& one) { one.first->load = tensors.entries[one.second].load; });
    }
    return dump;
}

}  // namespace

Dump readDump(const std::string& path, const WantedType& wanted) {
    const FileIdentity identity = identify(path);
    if (identity.kind == FileKind::Trace) {
        return fromTrace(path);
    }
    if (identity.store == TensorStore::Folder) {
        return fromFolder(path, wanted);
    }
    if (identity.store == TensorStore::Npz) {
        return fromNpz(path, wanted);
    }
    Dump dump;
    addValues(dump, path, fs::path(path).stem(), wanted);
    return dump;
}

}  // namespace graphstep

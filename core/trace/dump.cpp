#include "core/trace/dump.h"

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

Dump fromTrace(const SavedTrace& trace) {
    Dump tensors = trace.tensorsPath.empty() ? Dump() : fromNpz(trace.tensorsPath);
    Dump dump{.isTrace = true};
    const auto add = [&](const OutputRecord& record, const std::vector<FrameRecord>& frames, const std::string& key) {
        dump.entries[qualifiedKey(record.name, frames)] = {tensors.entries[key].load, record.summary};
    };
    for (std::size_t i = 0; i < trace.inputs.size(); ++i) {
        add(trace.inputs[i], {}, trace.inputKeys[i]);
    }
    for (std::size_t step = 0; step < trace.steps.size(); ++step) {
        dump.ignored.insert(trace.steps[step].ignored.begin(), trace.steps[step].ignored.end());
        for (std::size_t i = 0; i < trace.steps[step].outputs.size(); ++i) {
            add(trace.steps[step].outputs[i], trace.steps[step].frames, trace.outputKeys[step][i]);
        }
    }
    return dump;
}

}  // namespace

Dump readDump(const std::string& path, const WantedType& wanted) {
    const FileIdentity identity = identify(path);
    if (identity.kind == FileKind::Trace) {
        return fromTrace(readTrace(path));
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

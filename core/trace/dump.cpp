#include "core/trace/dump.h"

#include <absl/strings/escaping.h>

#include <filesystem>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"
#include "core/formats/arrays/npy.h"
#include "core/formats/arrays/npz.h"
#include "core/formats/identify.h"
#include "core/trace/json.h"
#include "core/trace/tensor_keys.h"
#include "core/trace/trace_reader.h"

namespace graphstep {
namespace {

namespace fs = std::filesystem;

void addValues(Dump& dump, const std::string& path, const std::string& fallbackName) {
    for (NamedValue& named : readTensorFile(path)) {
        dump.entries[named.name.empty() ? fallbackName : named.name].load = [value = std::move(named.value)] {
            return value;
        };
    }
}

Dump fromFolder(const fs::path& folder) {
    Dump dump;
    // A tensor whose name holds slashes lands in subfolders when a script saves it under that name.
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        const std::string stem = entry.path().lexically_relative(folder).replace_extension();
        if (const std::string path = entry.path(); fileExtension(path) == ".npy") {
            dump.entries[stem].load = [path] { return readTensorFile(path).at(0).value; };
        } else if (fileExtension(path) == ".pb") {
            addValues(dump, path, stem);
        }
    }
    return dump;
}

Dump fromNpz(const std::string& path) {
    Dump dump;
    const arrays::NpzReader archive(path);
    const auto shared = std::make_shared<const arrays::NpzReader>(archive);
    for (std::size_t i = 0; i < archive.keys().size(); ++i) {
        dump.entries[archive.keys()[i]].load = [shared, i] { return shared->read(i); };
    }
    return dump;
}

/// The first iteration of the first runner. Each array is a .npy in base64.
Dump fromPolygraphy(std::string_view bytes, const std::string& path) {
    Dump dump;
    try {
        const auto results = nlohmann::json::parse(bytes);
        for (const auto& [key, array] : results.at("lst").at(0).at(1).at(0).at("outputs").items()) {
            std::string npy;
            if (!absl::Base64Unescape(array.at("values").at("array").get_ref<const std::string&>(), &npy)) {
                fail(ErrorKind::InvalidFile, "{}: the array '{}' is not base64", path, key);
            }
            dump.entries[key].load = [tensor = arrays::parseNpy(npy)] { return tensor; };
        }
    } catch (const nlohmann::json::exception& error) {
        fail(ErrorKind::InvalidFile, "{} is not the outputs that Polygraphy saves: {}", path, error.what());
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
        for (std::size_t i = 0; i < trace.steps[step].outputs.size(); ++i) {
            add(trace.steps[step].outputs[i], trace.steps[step].frames, trace.outputKeys[step][i]);
        }
    }
    return dump;
}

}  // namespace

Dump readDump(const std::string& path) {
    const FileIdentity identity = identify(path);
    if (identity.kind == FileKind::Trace) {
        return fromTrace(readTrace(path));
    }
    if (identity.store == TensorStore::Folder) {
        return fromFolder(path);
    }
    if (identity.store == TensorStore::Npz) {
        return fromNpz(path);
    }
    if (identity.store == TensorStore::Polygraphy) {
        return parseFile(*InputFile::open(path), [&](std::string_view bytes) { return fromPolygraphy(bytes, path); });
    }
    Dump dump;
    addValues(dump, path, fs::path(path).stem());
    return dump;
}

}  // namespace graphstep

// One libFuzzer program for every reader; --target=NAME picks one. `./dev fuzz` runs it.
#include <unistd.h>
#include <zip.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/formats/burn/audit.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/onnx/shape_inference.h"
#include "core/formats/pytorch/pickle.h"
#include "core/formats/read_model.h"
#include "core/formats/tensor_files.h"
#include "core/trace/trace_model.h"
#include "core/trace/trace_replay.h"
#include "executors/diff/comparison.h"
#include "executors/ops/op_table.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutation.h"

namespace graphstep {

/// Takes the place of the product's. What runs there is libonnx, which is allowed to crash, and a worker would cost
/// more than all the rest.
bool onnxformat::inferShapes(const onnx::ModelProto& /*model*/, onnx::GraphProto& /*inferred*/) {
    return false;
}

namespace fuzz {
namespace {

/// Stands between the two files of an input that has two. seeds.py writes it.
constexpr std::string_view separator("\0next file\0", 11);

const std::filesystem::path scratch = std::filesystem::temp_directory_path() / text("graphstep-fuzz-{}", getpid());

std::string saved(const char* name, std::string_view bytes) {
    std::filesystem::remove(scratch / name);
    std::ofstream(scratch / name, std::ios::binary) << bytes;
    return scratch / name;
}

void useModel(std::string_view file, std::string_view weights) {
    saved("model.bin", weights);
    const ModelPointer model = readModel(saved("model.xml", file));
    inspect(model);
    run(model);
}

/// A zip's checksums would stop nearly every mutation, so the archive is built around the mutated member.
std::string zipped(std::initializer_list<std::pair<const char*, std::string_view>> members) {
    const std::string path = scratch / "archive.zip";
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : members) {
        const zip_int64_t index =
            zip_file_add(archive, name, zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
        zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    }
    zip_close(archive);
    return path;
}

void useProgram(std::string_view json, std::string_view /*second*/) {
    const ModelPointer model = readModel(zipped({{"serialized_exported_program.json", json}}));
    inspect(model);
    run(model);
}

void usePickle(std::string_view pickle, std::string_view /*second*/) {
    const std::string storage(1024, '\2');
    const std::string path = zipped({{"a/data.pkl", pickle}, {"a/data/0", storage}, {"a/data/1", storage}});
    for (const pytorchformat::PickledLeaf& leaf :
         pytorchformat::readSavedObject(ZipArchive::of(InputFile::open(path)))) {
        if (leaf.tensor) {
            attempt([&] { static_cast<void>(summarize(leaf.tensor->weight()->load())); });
        }
    }
}

void useTable(std::string_view file, std::string_view onnx) {
    const ModelPointer table = readModel(saved("table", file));
    inspect(table);
    run(burnformat::bindTable(*table, *readModel(saved("onnx", onnx))));
}

void useArrays(std::string_view file, std::string_view /*second*/) {
    for (const NamedValue& named : readTensorFile(saved("arrays", file))) {
        static_cast<void>(summarize(named.value));
    }
}

void useTrace(std::string_view file, std::string_view traced) {
    const std::string path = saved("trace", file);
    const auto trace = std::make_shared<const SavedTrace>(readTrace(path));
    const ModelPointer model = traced.empty() ? modelFromSteps(*trace, path) : readModel(saved("traced", traced));
    inspect(model);
    TraceReplay replay(trace, model, nullptr);
    readValues(replay, *model);
    replay.seek(0);
    for (const Motion motion : {Motion::Into, Motion::Over, Motion::Back, Motion::Into, Motion::Into, Motion::Into,
                                Motion::Into, Motion::Out, Motion::Continue, Motion::Back}) {
        replay.advance(motion);
        static_cast<void>(replay.snapshot());
    }
}

void useDiff(std::string_view first, std::string_view second) {
    const ModelPointer a = readModel(saved("a", first));
    Comparison comparison(a, openCounterpart(*a, saved("b", second)), {});
    const std::shared_ptr<const DiffReport> report = comparison.report();
    static_cast<void>(toJsonText(*report) + toHtml(*report));
    if (!report->pairs.empty()) {
        static_cast<void>(comparison.tensors(report->pairs.size() - 1));
    }
}

struct Target {
    void (*use)(std::string_view file, std::string_view second);
    unsigned tokenTurns;  ///< Of every eight mutations, how many keep the syntax.
};

/// A file's content chooses its reader, so the targets for models differ in their seeds.
const std::map<std::string, Target> targets{
    {"onnx", {useModel, 0}},      {"onnx-text", {useModel, 7}}, {"paste", {useModel, 1}}, {"openvino", {useModel, 7}},
    {"tosa", {useModel, 4}},      {"hidet", {useModel, 5}},     {"burn", {useTable, 4}},  {"arrays", {useArrays, 0}},
    {"tflite", {useModel, 0}},    {"trace", {useTrace, 6}},     {"diff", {useDiff, 7}},   {"pt2", {useModel, 0}},
    {"pytorch", {useProgram, 7}}, {"pickle", {usePickle, 0}},
};
Target chosen;

}  // namespace
}  // namespace fuzz
}  // namespace graphstep

using namespace graphstep;
using namespace graphstep::fuzz;

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

int LLVMFuzzerInitialize(const int* /*count*/, char*** arguments) {
    const std::string first = (*arguments)[1];
    chosen = targets.at(first.substr(first.find('=') + 1));
    setThreadCount(1);
    static_cast<void>(supportedOperators(onnxformat::dialect));  // Loads ONNX's schemas before anything is timed.
    std::filesystem::create_directory(scratch);
    return std::atexit([] { std::filesystem::remove_all(scratch); });
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity, unsigned seed) {
    if (seed % 8 >= chosen.tokenTurns) {
        return LLVMFuzzerMutate(data, size, capacity);
    }
    std::string input(data, size);
    mutateToken(input, seed);
    return input.copy(data, capacity);
}

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const std::string_view input(data, size);
    const std::size_t end = std::min(input.find(separator), size);
    attempt([&] { chosen.use(input.substr(0, end), input.substr(std::min(end + separator.size(), size))); });
    return 0;
}
}
// NOLINTEND(readability-identifier-naming)

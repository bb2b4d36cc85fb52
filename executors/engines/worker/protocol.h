#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/platform/shared_library.h"

// The request is one CBOR object on standard input:
//   engine, library, threads, precision
//   options  {key: value}, as applyOption() leaves them
//   folder   where the model's external data lies
//   file     optional; its bytes come before those of "model"
//   model    bytes: the whole model, or what is to be appended to "file"
//   weights  optional; the .bin of an IR
//   inputs   {name: value}
//   later_inputs  a list of more such; each is run in turn, and its results are appended to "values"
//   fetch    the names of the outputs to give back
//   input_order, output_order   names as the model lists them; own_outputs and unused_inputs are among them
// A value is {kind: "tensor", dtype, shape, and "strings" or "bytes"} or {kind: "sequence" or "map", items}.
//
// Standard output gets the packed elements of the fetched tensors, then the reply in CBOR, then the reply's offset in
// 8 bytes. The reply has "stage" (library, load, run or done: how far it came), "version", and "error" or else
// "duration_us" and "values". There a tensor has "offset" for "bytes", and a value that cannot be read is null.
// "is_our_limit" beside an error says that the engine is not to blame.
namespace graphstep::engines {

using Message = nlohmann::json;

/// What this program cannot pass to an engine or take from it.
struct OurLimit : std::runtime_error {
    using std::runtime_error::runtime_error;
};

[[nodiscard]] bool isListed(const Message& list, const std::string& name);
/// Puts the first of the later inputs in the place of the inputs. False if none is left.
[[nodiscard]] bool takeNextInputs(Message& request);

class Reply {
public:
    explicit Reply(std::FILE* stream) : stream_(stream) {}

    Message fields{{"stage", "library"}, {"values", Message::array()}};

    void timeRun(const std::function<void()>& run);
    /// Writes the elements, and gives the value that refers to them.
    [[nodiscard]] Message tensor(std::string_view dtype, const std::vector<std::int64_t>& shape, const void* data,
                                 std::size_t size);
    [[nodiscard]] bool finish();

private:
    std::FILE* stream_;
    std::uint64_t written_ = 0;
};

/// `place` is the file, its folder, or empty for the folders that the loader searches. Versions may follow `stem`.
[[nodiscard]] SharedLibrary openLibrary(const std::string& place, const std::string& stem);

[[nodiscard]] std::string readFile(const std::string& path);
[[nodiscard]] std::string modelBytes(const Message& request);

// These throw std::exception. What they allocate lasts until the process ends.
void runOnnxRuntime(Message& request, Reply& reply);
void runOpenVino(Message& request, Reply& reply);

}  // namespace graphstep::engines

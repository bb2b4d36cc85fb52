#include "core/formats/onnx/weight_skipper.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"

namespace graphstep::onnxformat {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr std::size_t longestVarint = 10;
/// Smaller tensors stay in place, where shape inference can read them.
constexpr std::size_t smallestSkipped = 1024;

enum class Message { Model, Function, Graph, Node, Attribute, Tensor };
enum WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

/// The fields through which a model reaches its tensors.
struct Nesting {
    Message parent;
    std::uint64_t field;
    Message child;
    std::string_view name;
};
constexpr std::array<Nesting, 10> nestings{{
    {Message::Model, 7, Message::Graph, "the graph"},
    {Message::Model, 25, Message::Function, "a function"},
    {Message::Function, 7, Message::Node, "a node"},
    {Message::Graph, 1, Message::Node, "a node"},
    {Message::Graph, 5, Message::Tensor, "an initializer"},
    {Message::Node, 5, Message::Attribute, "an attribute"},
    {Message::Attribute, 5, Message::Tensor, "a tensor"},
    {Message::Attribute, 6, Message::Graph, "a body"},
    {Message::Attribute, 10, Message::Tensor, "a tensor"},
    {Message::Attribute, 11, Message::Graph, "a body"},
}};

enum TensorField : std::uint8_t { FloatData = 4, RawData = 9, ExternalData = 13, DataLocation = 14 };

void appendVarint(std::string& out, std::uint64_t number) {
    std::array<std::uint8_t, longestVarint> bytes{};
    out.append(bytes.data(), CodedOutputStream::WriteVarint64ToArray(number, bytes.data()));
}

void appendField(std::string& out, std::uint64_t field, std::string_view payload) {
    appendVarint(out, field << 3 | Delimited);
    appendVarint(out, payload.size());
    out += payload;
}

class Skipper {
public:
    explicit Skipper(const InputFile& file) : input_(file), file_(file.bytes()) {}

    std::string copy(std::string_view rest, Message message, int depth) {
        if (depth > 3 * limits::bodyNesting + 4) {
            fail(ErrorKind::Limit, "bodies are nested more than {} deep", limits::bodyNesting);
        }
        throwIfCancelled();
        std::string out;
        std::string_view large;  // The data field, if it is large and the only one.
        std::string_view largeField;
        int dataFields = 0;
        while (!rest.empty()) {
            const char* begin = rest.data();
            const std::uint64_t tag = varint(rest);
            const std::uint64_t field = tag >> 3;
            const Nesting* nesting = (tag & 7) == Delimited ? findNesting(message, field) : nullptr;
            const std::string_view payload = take(rest, tag, begin, nesting != nullptr ? nesting->name : "a field");
            if (nesting != nullptr && nesting->child == Message::Node) {
                limits::requireNodeCount(++nodes_);
            }
            const bool isData = message == Message::Tensor && (field == RawData || field == FloatData);
            if (isData && ++dataFields > 1) {
                out += std::exchange(largeField, {});
            }
            if (nesting != nullptr && payload.size() >= smallestSkipped) {
                appendField(out, field, copy(payload, nesting->child, depth + 1));
            } else if (isData && dataFields == 1 && payload.size() >= smallestSkipped) {
                large = payload;
                largeField = {begin, rest.begin()};
            } else {
                out.append(begin, rest.begin());
            }
        }
        if (!largeField.empty()) {
            appendReference(out, large);
            skipped_ += large.size();
            // Touching one byte can map megabytes around it.
            if (skipped_ > 1 << 21) {
                input_.forgetPages();
                skipped_ = 0;
            }
        }
        return out;
    }

private:
    static const Nesting* findNesting(Message message, std::uint64_t field) {
        for (const Nesting& nesting : nestings) {
            if (nesting.parent == message && nesting.field == field) {
                return &nesting;
            }
        }
        return nullptr;
    }

    [[nodiscard]] std::string offsetOf(const char* at) const { return groupedDigits(at - file_.data()); }

    std::uint64_t varint(std::string_view& rest) const {
        // A stream for each number, since a stream cannot span more than 2 GB and a file may.
        CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(rest.data()),
                                int(std::min(rest.size(), longestVarint)));
        std::uint64_t number = 0;
        if (!stream.ReadVarint64(&number)) {
            fail(ErrorKind::InvalidFile, "the ONNX data is damaged or cut off: a number at byte {} does not end",
                 offsetOf(rest.begin()));
        }
        rest.remove_prefix(stream.CurrentPosition());
        return number;
    }

    std::string_view take(std::string_view& rest, std::uint64_t tag, const char* begin, std::string_view what) const {
        const std::uint64_t type = tag & 7;
        if (tag >> 3 == 0 || (type != Varint && type != Fixed64 && type != Delimited && type != Fixed32)) {
            fail(ErrorKind::InvalidFile, "the ONNX data is damaged: byte {} does not start a field", offsetOf(begin));
        }
        const std::uint64_t number = type == Varint || type == Delimited ? varint(rest) : 0;
        const std::uint64_t length = type == Delimited ? number : type == Fixed64 ? 8 : type == Fixed32 ? 4 : 0;
        if (length > rest.size()) {
            fail(ErrorKind::InvalidFile, "the ONNX data is {}: {} at byte {} needs {} bytes, and only {} follow",
                 rest.end() == file_.end() ? "cut off" : "damaged", what, offsetOf(begin), length, rest.size());
        }
        const std::string_view payload = rest.substr(0, length);
        rest.remove_prefix(length);
        return payload;
    }

    void appendReference(std::string& out, std::string_view data) const {
        const auto appendEntry = [&](std::string_view key, std::string_view value) {
            std::string entry;
            appendField(entry, 1, key);
            appendField(entry, 2, value);
            appendField(out, ExternalData, entry);
        };
        appendEntry("location", ownFile);
        appendEntry("offset", std::to_string(data.data() - file_.data()));
        appendEntry("length", std::to_string(data.size()));
        appendVarint(out, DataLocation << 3 | int(Varint));
        appendVarint(out, 1);
    }

    const InputFile& input_;
    std::string_view file_;
    std::size_t skipped_ = 0;
    std::size_t nodes_ = 0;
};

}  // namespace

std::string skipWeights(const InputFile& model) {
    return Skipper(model).copy(model.bytes(), Message::Model, 0);
}

}  // namespace graphstep::onnxformat

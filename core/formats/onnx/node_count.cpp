#include "core/formats/onnx/node_count.h"

#include <onnx/onnx_pb.h>

#include <map>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace graphstep::onnxformat {
namespace {

class NodeCounter {
public:
    explicit NodeCounter(const onnx::ModelProto& model) {
        for (const onnx::FunctionProto& function : model.functions()) {
            functions_[keyOf(function.domain(), function.name(), function.overload())] = {&function};
        }
    }

    std::size_t count(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, int depth) {
        if (depth > limits::bodyNesting) {
            fail(ErrorKind::Limit,
                 "bodies and function calls are nested more than {} deep; does a function call itself?",
                 limits::bodyNesting);
        }
        std::size_t total = 0;
        for (const onnx::NodeProto& node : nodes) {
            total += 1 + inBodies(node, depth + 1) + inCall(node, depth + 1);
            limits::requireNodeCount(total);
        }
        return total;
    }

private:
    using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
    struct Function {
        const onnx::FunctionProto* proto = nullptr;
        std::optional<std::size_t> nodes;
    };

    static Key keyOf(std::string_view domain, std::string_view name, std::string_view overload) {
        return {domain == "ai.onnx" ? "" : domain, name, overload};
    }

    std::size_t inBodies(const onnx::NodeProto& node, int depth) {
        std::size_t total = 0;
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            total += attribute.has_g() ? count(attribute.g().node(), depth) : 0;
            for (const onnx::GraphProto& body : attribute.graphs()) {
                total += count(body.node(), depth);
            }
        }
        return total;
    }

    std::size_t inCall(const onnx::NodeProto& node, int depth) {
        const auto found = functions_.find(keyOf(node.domain(), node.op_type(), node.overload()));
        if (found == functions_.end()) {
            return 0;
        }
        Function& function = found->second;
        if (!function.nodes) {
            function.nodes = count(function.proto->node(), depth);
        }
        return *function.nodes;
    }

    std::map<Key, Function> functions_;
};

}  // namespace

void requireWithinLimits(const onnx::ModelProto& model) {
    NodeCounter(model).count(model.graph().node(), 0);
}

}  // namespace graphstep::onnxformat

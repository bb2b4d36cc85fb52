#include "core/formats/openvino/pre_process.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"

namespace graphstep::openvinoformat {
namespace {

Weight::Pointer meanOf(pugi::xml_node mean, DType type, const Shape& picture, BinFile& bin) {
    if (mean.attribute("value").empty()) {
        return bin.weight(type, picture, mean.attribute("offset").as_llong(-1), mean.attribute("size").as_llong());
    }
    const std::optional<double> value = parseReal(mean.attribute("value").value());
    if (!value) {
        fail(ErrorKind::InvalidFile, "a mean is '{}', and a number is needed", mean.attribute("value").value());
    }
    return Weight::of(convert(Tensor::scalar(float(*value)), type).reshaped(Shape(picture.size(), 1)));
}

}  // namespace

Weight::Pointer readMeans(pugi::xml_node preProcess, const TypeInfo& input, BinFile& bin) {
    std::map<std::int64_t, pugi::xml_node> means;
    std::int64_t position = 0;
    for (const pugi::xml_node channel : preProcess.children("channel")) {
        const std::int64_t id = channel.attribute("id").as_llong(position++);
        if (const pugi::xml_node mean = channel.child("mean")) {
            means[id] = mean;
        }
    }
    if (means.empty()) {
        return nullptr;
    }
    const Shape shape = input.fixedShape().value_or(Shape());
    if (shape.size() < 2 || shape.size() > 5) {
        fail(ErrorKind::InvalidFile, "its input is {}, and a fixed shape of rank 2 to 5 is needed", describe(input));
    }
    const auto channels = shape.begin() + (shape.size() == 3 ? 0 : 1);  // At rank 3 there is no batch.
    if (std::ssize(means) != *channels || means.begin()->first != 0 || means.rbegin()->first != *channels - 1) {
        fail(ErrorKind::InvalidFile, "it has {}, and one for each of channels 0 to {} is needed",
             counted(std::ssize(means), "mean"), *channels - 1);
    }
    std::vector<Weight::Pointer> parts;
    for (const auto& [id, mean] : means) {
        parts.push_back(meanOf(mean, input.dtype, Shape(channels + 1, shape.end()), bin));
        if (parts.back()->shape() != parts.front()->shape()) {
            fail(ErrorKind::InvalidFile, "some of its means are numbers and others pictures");
        }
    }
    Shape whole = parts.front()->shape();
    whole.insert(whole.begin(), *channels);
    return Weight::computed(input.dtype, whole, [parts, whole, type = input.dtype] {
        Tensor all = Tensor::uninitialized(type, whole);
        std::byte* next = all.mutableBytes();
        for (const Weight::Pointer& part : parts) {
            next = std::copy_n(part->load().bytes(), part->size() * elementSize(type), next);
        }
        return all;
    });
}

}  // namespace graphstep::openvinoformat

#include "iganet/exports/onnx_graph.h"

#include <cstring>

#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

namespace iganet {
namespace {

/// Those of ONNX 1.8, which every runtime in use reads.
constexpr int ir_version = 7;
constexpr int operator_set = 13;
constexpr int integer_attribute = 2;

/// A message is its fields one after the other. Their numbers are those of onnx.proto.
std::string field(int number, const std::string& bytes) {
    google::protobuf::UnknownFieldSet fields;
    fields.AddLengthDelimited(number, bytes);
    std::string encoded;
    std::ignore = fields.SerializeToString(&encoded);
    return encoded;
}

std::string field(int number, std::int64_t value) {
    google::protobuf::UnknownFieldSet fields;
    fields.AddVarint(number, value);
    std::string encoded;
    std::ignore = fields.SerializeToString(&encoded);
    return encoded;
}

std::string value_info(const std::string& name, int width) {
    const std::string shape = field(1, field(2, "cases")) + field(1, field(1, width));
    return field(1, name) + field(2, field(1, field(1, static_cast<int>(OnnxGraph::Type::float32)) +
                                                  field(2, shape)));
}

template <class T> std::string raw_data(const std::vector<double>& values) {
    const std::vector<T> numbers(values.begin(), values.end());
    std::string bytes(numbers.size() * sizeof(T), 0);
    std::memcpy(bytes.data(), numbers.data(), bytes.size());
    return bytes;
}

} // namespace

void OnnxGraph::add_input(const std::string& name, int width) {
    graph_ += field(11, value_info(name, width));
}

void OnnxGraph::add_output(const std::string& name, const std::string& value, int width) {
    graph_ +=
        field(1, field(1, cast(value, Type::float32)) + field(2, name) + field(4, "Identity"));
    graph_ += field(12, value_info(name, width));
}

std::string OnnxGraph::constant(const std::vector<double>& values,
                                const std::vector<std::int64_t>& shape, Type type) {
    std::string name = fmt::format("c{}", names_++);
    std::string tensor;
    for (const std::int64_t size : shape) {
        tensor += field(1, size);
    }
    const std::string raw =
        type == Type::float64
            ? raw_data<double>(values)
            : (type == Type::float32 ? raw_data<float>(values) : raw_data<std::int64_t>(values));
    graph_ += field(5, tensor + field(2, static_cast<int>(type)) + field(8, name) + field(9, raw));
    return name;
}

std::string OnnxGraph::node(const char* operation, const std::vector<std::string>& inputs,
                            const Attributes& attributes) {
    std::string name = fmt::format("v{}", names_++);
    std::string node;
    for (const std::string& input : inputs) {
        node += field(1, input);
    }
    node += field(2, name) + field(4, operation);
    for (const auto& [key, value] : attributes) {
        node += field(5, field(1, key) + field(3, value) + field(20, integer_attribute));
    }
    graph_ += field(1, node);
    return name;
}

std::string
OnnxGraph::model(const std::string& name,
                 const std::vector<std::pair<std::string, std::string>>& metadata) const {
    std::string bytes = field(1, ir_version) + field(2, "iganet") + field(3, IGANET_VERSION) +
                        field(7, graph_ + field(2, name)) +
                        field(8, field(1, "") + field(2, operator_set));
    for (const auto& [key, value] : metadata) {
        bytes += field(14, field(1, key) + field(2, value));
    }
    return bytes;
}

} // namespace iganet

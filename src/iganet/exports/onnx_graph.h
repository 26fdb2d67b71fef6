#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "iganet/base/axes.h"

namespace iganet {

/// Builds the bytes of an ONNX model. Values are known by their names.
class OnnxGraph {
public:
    /// As TensorProto.DataType.
    enum class Type : std::uint8_t { float32 = 1, int64 = 7, float64 = 11 };
    using Attributes = std::vector<std::pair<const char*, std::int64_t>>;

    /// Inputs and outputs are float32 [cases, width].
    void add_input(const std::string& name, int width);
    void add_output(const std::string& name, const std::string& value, int width);
    std::string constant(const std::vector<double>& values, const std::vector<std::int64_t>& shape,
                         Type type);
    std::string node(const char* operation, const std::vector<std::string>& inputs,
                     const Attributes& attributes = {});
    std::string cast(const std::string& value, Type type) {
        return node("Cast", {value}, {{"to", static_cast<int>(type)}});
    }

    /// `metadata` are keys and values.
    [[nodiscard]] std::string
    model(const std::string& name,
          const std::vector<std::pair<std::string, std::string>>& metadata) const;

private:
    /// The encoded fields of the GraphProto, which may come in any order.
    std::string graph_;
    int names_ = 0;
};

} // namespace iganet

#include "iganet/exports/formats.h"
#include "iganet/query/trained_model.h"
#include "program.h"

#include <CLI/ExtraValidators.hpp>

namespace iganet {
namespace {

int export_checkpoint(int argc, char** argv) {
    CommandLine command("iganet-export",
                        "Writes a trained model as C, ONNX or an FMU, which need no iganet.");
    std::filesystem::path checkpoint;
    std::vector<std::filesystem::path> outputs;
    std::string keep;
    std::string precision;
    ExportRequest request;
    CLI::App& options = command.options();
    options.add_option("checkpoint", checkpoint, "A checkpoint.h5, or the folder of a run")
        ->type_name("")
        ->required();
    options.add_option("--output", outputs, "Files: .c (which gets a .h beside it), .onnx or .fmu")
        ->type_name("FILE")
        ->required();
    options
        .add_option("--keep", keep, "With all, C and ONNX also give the coefficients of the fields")
        ->check(CLI::IsMember({"quantities", "all"}));
    options.add_option("--precision", precision, "Of the arithmetic; by default float64")
        ->check(CLI::IsMember({"float32", "float64"}));
    options.add_option("--fmi", request.fmi_version, "The version of an FMU; by default 2")
        ->transform(CLI::CheckedTransformer(std::map<std::string, int>{{"2.0", 2}, {"3.0", 3}})
                        .description("{2,3}"))
        ->type_name("VERSION");
    return command.run(argc, argv, [&] {
        request.coefficients = keep == "all";
        request.single_precision = precision == "float32";
        command.ranks().on_first([&] {
            export_model(load_model(checkpoint, make_simd_backend(), true).model, request, outputs);
        });
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::export_checkpoint, argc, argv); }

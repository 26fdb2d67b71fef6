#include "iganet/solve/blocks.h"

#include <ATen/ops/constant_pad_nd.h>

#include "iganet/solve/time_basis.h"

namespace iganet {
namespace {

int field_of(const Symbol& component) { return component.index - field_slot(0); }

/// Between the coefficients of some components and their modes [case, time after the first,
/// component, mode].
class TimeLayers {
public:
    TimeLayers(const BlockSource& source, const std::vector<Symbol>& components,
               const SpatialModes& modes)
        : later_({}, at::kCPU), components_(count(components)), modes_(modes.size()) {
        const Discretisation& discretisation = source.discretisation();
        const Space& space = discretisation.space();
        const at::Device device = discretisation.backend().device();
        std::vector<at::Tensor> layers;
        for (const Symbol& component : components) {
            const TimeBasis time(space, source.patch, field_of(component));
            const std::vector<std::int64_t> all =
                space.positions(source.patch, field_of(component), component.component);
            layers.push_back(to_indices(all, at::kCPU).view({time.size() + 1, -1}));
            functions_ = layers.back().size(1);
            if (time.extrapolation().defined()) {
                tied_.push_back({count(layers) - 1,
                                 {{all.begin(), all.begin() + functions_}, device},
                                 time.extrapolation().unsqueeze(1).to(discretisation.options())});
            }
        }
        const at::Tensor order = at::stack(layers, 1).slice(0, 1).contiguous();
        later_ = {{order.const_data_ptr<std::int64_t>(),
                   order.const_data_ptr<std::int64_t>() + order.numel()},
                  device};
        if (!modes.products().before.empty()) {
            to_modes_ = discretisation.backend().compile_contraction({modes.products().before},
                                                                     source.precision);
            from_modes_ = discretisation.backend().compile_contraction({modes.products().after},
                                                                       source.precision);
        }
    }

    [[nodiscard]] at::Tensor to_modes(const at::Tensor& residual) const {
        const at::Tensor layers = later_.take(residual).reshape({-1, functions_});
        return (to_modes_ ? to_modes_(layers.contiguous(), {})
                          : layers.clone(at::MemoryFormat::Contiguous))
            .view({residual.size(0), -1, modes_});
    }

    void add(const at::Tensor& modes, std::int64_t columns, at::Tensor& result) const {
        const at::Tensor layers = (from_modes_ ? from_modes_(modes.view({-1, modes_}), {}) : modes)
                                      .view({modes.size(0), -1, components_, functions_});
        later_.add(result, columns, layers.flatten(1));
        for (const auto& [component, first, weights] : tied_) {
            first.add(result, columns,
                      (layers.select(2, component).narrow(1, 0, weights.size(0)) * weights).sum(1));
        }
    }

private:
    struct Tied {
        int component;
        Selection first_layer;
        at::Tensor weights;
    };

    Selection later_;
    std::int64_t components_;
    std::int64_t modes_;
    std::int64_t functions_ = 0; ///< of one layer
    std::vector<Tied> tied_;
    ContractionKernel to_modes_;
    ContractionKernel from_modes_;
};

/// The pieces between two components, and where they go in the band matrices.
struct BandEntry {
    int row;
    int column;
    at::Tensor pieces;  ///< their indices
    at::Tensor bands;   ///< [piece, row, weight, column], as TimeBasis::weighted_bands()
    at::Tensor spectra; ///< [piece, mode]
};

std::vector<BandEntry> band_entries(const BlockSource& source,
                                    const std::vector<Symbol>& components,
                                    const SpatialModes& modes) {
    const Discretisation& discretisation = source.discretisation();
    const int time_axis = discretisation.problem().geometry.time_axis();
    std::map<std::pair<int, int>, std::vector<SampledPiece>> pairs;
    const auto position = [&](const Symbol& spline) {
        return static_cast<int>(std::ranges::find(components, component_of(spline)) -
                                components.begin());
    };
    for (const SampledPiece& piece : source.among(components)) {
        pairs[{position(piece.test), position(piece.trial)}].push_back(piece);
    }
    std::vector<BandEntry> entries;
    for (const auto& [pair, pieces] : pairs) {
        const TimeBasis time(discretisation.space(), source.patch,
                             field_of(components[pair.second]));
        std::vector<std::int64_t> indices;
        std::vector<at::Tensor> bands;
        for (const SampledPiece& piece : pieces) {
            indices.push_back(piece.index);
            bands.push_back(time.weighted_bands(piece.trial.orders[time_axis]));
        }
        entries.push_back({pair.first, pair.second,
                           to_indices(indices, discretisation.backend().device()),
                           at::stack(bands).to(discretisation.options()),
                           modes.spectra(pieces).to(discretisation.options())});
    }
    return entries;
}

/// [Operator::pieces(), mode of the pressure]: the parts of its Schur complement.
struct SchurSpectra {
    SchurSpectra(const BlockSource& source, const Symbol& pressure, const SpatialModes& modes) {
        const Discretisation& discretisation = source.discretisation();
        const Field& field = discretisation.space().fields()[field_of(pressure)];
        const int velocity = field.restrains.value_or(0);
        const int components = discretisation.space().fields()[velocity].components;
        std::array<std::vector<SampledPiece>, 5> kinds;
        std::ranges::copy_if(source.among({volume_symbol}), std::back_inserter(kinds[4]),
                             [](const SampledPiece& piece) { return !piece.region.side; });
        for (const SampledPiece& piece : source.among({pressure})) {
            kinds[total_order(piece.test.orders) > 0 ? 1 : 0].push_back(piece);
        }
        for (int component = 0; component < components; ++component) {
            for (const SampledPiece& piece :
                 source.among({{pressure.kind, field_slot(velocity), component}})) {
                if (!piece.region.side) {
                    kinds[2 + piece.trial.orders[discretisation.problem().geometry.time_axis()]]
                        .push_back(piece);
                }
            }
        }
        const auto spectra = [&](int kind) {
            return modes.spectra(kinds[kind], count(source.op->pieces()))
                .to(discretisation.options());
        };
        own = spectra(0);
        laplacian = spectra(1);
        friction = spectra(2) / components;
        inertia = spectra(3) / components;
        volume = spectra(4);
        kept = at::ones({modes.size()}, discretisation.options());
        kept[0] = field.floats ? 0 : 1;
    }

    at::Tensor own;
    at::Tensor laplacian;
    at::Tensor friction; ///< the velocity's terms without dt()
    at::Tensor inertia;
    at::Tensor volume;
    at::Tensor kept; ///< [mode]: 0 for the constant of a floating pressure
};

/// Divides each mode by what `eigenvalues` makes of the means [case, piece].
Block dividing_block(const BlockSource& source, const Symbol& component, const SpatialModes& modes,
                     const std::function<at::Tensor(const at::Tensor&, bool)>& eigenvalues) {
    const Backend& backend = source.discretisation().backend();
    const auto parts = std::make_shared<const std::pair<Selection, ContractionKernel>>(
        Selection(source.discretisation().space().positions(source.patch, field_of(component),
                                                            component.component),
                  backend.device()),
        backend.compile_contraction(modes.products(), source.precision));
    return [=](const at::Tensor& means, bool definite) -> BlockInverse {
        return [parts, values = eigenvalues(means.squeeze(2), definite)](const at::Tensor& residual,
                                                                         at::Tensor& result) {
            const auto& [positions, solve] = *parts;
            positions.add(result, residual.size(1), solve(positions.take(residual), values));
        };
    };
}

at::Tensor away_from_zero(const at::Tensor& means, const at::Tensor& spectra) {
    const at::Tensor values = means.mm(spectra);
    return values.abs().maximum(0.05 * means.abs().mm(spectra.abs())).copysign(values);
}

} // namespace

std::vector<SampledPiece> BlockSource::among(const std::vector<Symbol>& components) const {
    std::vector<SampledPiece> chosen;
    std::ranges::copy_if(pieces, std::back_inserter(chosen), [&](const SampledPiece& piece) {
        return piece.region.patch == patch &&
               std::ranges::count(components, component_of(piece.test)) > 0 &&
               std::ranges::count(components, component_of(piece.trial)) > 0;
    });
    return chosen;
}

Block steady_block(const BlockSource& source, const Symbol& component) {
    const std::vector<SampledPiece> pieces = source.among({component});
    const SpatialModes modes(source.discretisation().space(), source.patch, component, pieces);
    const at::Tensor spectra =
        modes.spectra(pieces, count(source.op->pieces())).to(source.discretisation().options());
    return dividing_block(source, component, modes,
                          [spectra](const at::Tensor& means, bool definite) {
                              return definite ? means.mm(spectra) : away_from_zero(means, spectra);
                          });
}

Block evolving_block(const BlockSource& source, const std::vector<Symbol>& components) {
    const Discretisation& discretisation = source.discretisation();
    const SpatialModes modes(discretisation.space(), source.patch, components.front(),
                             source.among(components));
    if (modes.size() == 0) {
        return [](const at::Tensor&, bool) -> BlockInverse {
            return [](const at::Tensor&, at::Tensor&) {};
        };
    }
    const KnotVector& time = discretisation.space().mesh(source.patch).back();
    const std::int64_t p = time.degree();
    const int n = count(components);
    const BandShape shape{(time.size() - 1) * n, (time.degree() + 1) * n - 1, modes.size()};
    return [=, entries = band_entries(source, components, modes),
            layers = std::make_shared<const TimeLayers>(source, components, modes),
            solver = discretisation.backend().compile_band_solver(shape, discretisation.type())](
               const at::Tensor& means, bool) -> BlockInverse {
        // [case, piece, row, weight, 1]
        const at::Tensor weights =
            at::constant_pad_nd(means, {p - 1, p}).unfold(2, 2 * p + 1, 1).unsqueeze(4);
        const at::Tensor matrices = at::zeros(
            {means.size(0), shape.rows / n, n, shape.width(), shape.systems}, means.options());
        for (const auto& [row, column, pieces, bands, spectra] : entries) {
            const std::int64_t first = n - 1 + column - row;
            matrices.select(2, row)
                .slice(2, first, first + 2 * p * n + 1, n)
                .copy_((weights.index_select(1, pieces) * bands)
                           .sum(3)
                           .movedim(1, 3)
                           .contiguous()
                           .matmul(spectra));
        }
        const at::Tensor factors = matrices.flatten(1, 3);
        solver.factor(factors);
        return [layers, factors, solve = solver.solve](const at::Tensor& residual,
                                                       at::Tensor& result) {
            const at::Tensor x = layers->to_modes(residual);
            solve(factors, x);
            layers->add(x, residual.size(1), result);
        };
    };
}

Block pressure_block(const BlockSource& source, const Symbol& pressure) {
    const Discretisation& discretisation = source.discretisation();
    const Space& space = discretisation.space();
    const SpatialModes modes(space, source.patch, pressure, source.among({pressure}));
    const SchurSpectra spectra(source, pressure, modes);
    if (!discretisation.problem().geometry.time) {
        return dividing_block(source, pressure, modes, [spectra](const at::Tensor& means, bool) {
            return (means.mm(spectra.own) + means.mm(spectra.volume) * means.mm(spectra.laplacian) /
                                                away_from_zero(means, spectra.friction)) /
                   spectra.kept;
        });
    }
    const TimeBasis velocity(space, source.patch,
                             space.fields()[field_of(pressure)].restrains.value_or(0));
    const at::Tensor for_friction =
        TimeBasis(space, source.patch, field_of(pressure)).matrix(0).inverse();
    const at::Tensor for_inertia =
        for_friction.mm(velocity.matrix(1)).mm(velocity.matrix(0).inverse());
    return [spectra, in_time = at::cat({for_friction, for_inertia}).to(discretisation.options()),
            layers = std::make_shared<const TimeLayers>(source, std::vector{pressure}, modes)](
               const at::Tensor& all_means, bool) -> BlockInverse {
        const at::Tensor means = all_means.mean(2);
        const at::Tensor shares =
            at::stack({means.mm(spectra.friction), means.mm(spectra.inertia)}, 1) *
            (spectra.kept / (means.mm(spectra.volume) * means.mm(spectra.laplacian))).unsqueeze(1);
        return [=](const at::Tensor& residual, at::Tensor& result) {
            const at::Tensor both =
                in_time.matmul(layers->to_modes(residual)).unflatten(1, {2, -1});
            layers->add((both * shares.unsqueeze(2)).sum(1).contiguous(), residual.size(1), result);
        };
    };
}

} // namespace iganet

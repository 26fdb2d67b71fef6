#include "iganet/precond/blocks.h"

#include <ATen/ops/constant_pad_nd.h>

#include "iganet/precond/time_basis.h"

namespace iganet {
namespace {

/// An eigenvalue whose terms may cancel keeps at least this share of its bound, in magnitude.
constexpr double min_eigenvalue_share = 0.05;

int field_of(const Symbol& component) { return component.index - field_slot(0); }

/// Between the coefficients of some components and their modes [case, time after the first,
/// component, mode].
class TimeLayers {
public:
    TimeLayers(const BlockSource& source, const std::vector<Symbol>& components,
               Modes::Transform modes)
        : components_(count(components)), modes_(std::move(modes)) {
        const Discretisation& discretisation = source.discretisation();
        const Space& space = discretisation.space();
        const at::Device device = discretisation.backend().device();
        std::vector<at::Tensor> layers;
        for (const Symbol& component : components) {
            const TimeBasis time(space, field_of(component));
            const std::vector<std::int64_t> all =
                space.layers(field_of(component), component.component);
            layers.push_back(to_indices(all, at::kCPU).view({time.size() + 1, -1}));
            functions_ = layers.back().size(1);
            if (time.extrapolation().defined()) {
                extrapolated_.push_back(
                    {count(layers) - 1,
                     {{all.begin(), all.begin() + functions_}, device},
                     time.extrapolation().unsqueeze(1).to(discretisation.options())});
            }
        }
        const at::Tensor order = at::stack(layers, 1).slice(0, 1).contiguous();
        later_ = {{order.const_data_ptr<std::int64_t>(),
                   order.const_data_ptr<std::int64_t>() + order.numel()},
                  device};
    }

    [[nodiscard]] at::Tensor to_modes(const at::Tensor& residual) const {
        return modes_.to_modes(later_.take(residual).reshape({-1, functions_}))
            .view({residual.size(0), -1, modes_.size});
    }

    void add(const at::Tensor& modes, std::int64_t columns, at::Tensor& result) const {
        const at::Tensor layers = modes_.from_modes(modes.view({-1, modes_.size}))
                                      .view({modes.size(0), -1, components_, functions_});
        later_.add(result, columns, layers.flatten(1));
        for (const auto& [component, first, weights] : extrapolated_) {
            first.add(result, columns,
                      (layers.select(2, component).narrow(1, 0, weights.size(0)) * weights).sum(1));
        }
    }

private:
    struct Extrapolated {
        int component;
        Selection first_layer;
        at::Tensor weights;
    };

    Selection later_;
    std::int64_t components_;
    Modes::Transform modes_;
    std::int64_t functions_ = 0; ///< of one layer
    std::vector<Extrapolated> extrapolated_;
};

/// The separable terms between two components, and where they go in the band matrices.
struct BandEntry {
    int row;
    int column;
    at::Tensor terms;  ///< their indices
    at::Tensor bands;  ///< [term, row, weight, column], as TimeBasis::weighted_bands()
    LinearMap spectra; ///< from a factor for each of them to the parts
};

std::vector<BandEntry> band_entries(const BlockSource& source,
                                    const std::vector<Symbol>& components, const Modes& modes) {
    const Discretisation& discretisation = source.discretisation();
    const int time_axis = discretisation.problem().geometry.time_axis();
    std::map<std::pair<int, int>, std::vector<SampledTerm>> pairs;
    const auto position = [&](const Symbol& spline) {
        return static_cast<int>(std::ranges::find(components, component_of(spline)) -
                                components.begin());
    };
    for (const SampledTerm& term : source.among(components)) {
        pairs[{position(term.test), position(term.trial)}].push_back(term);
    }
    std::vector<BandEntry> entries;
    for (auto& [pair, terms] : pairs) {
        const TimeBasis time(discretisation.space(), field_of(components[pair.second]));
        std::vector<std::int64_t> indices;
        std::vector<at::Tensor> bands;
        for (SampledTerm& term : terms) {
            indices.push_back(std::exchange(term.index, count(indices)));
            bands.push_back(time.weighted_bands(term.trial.orders[time_axis]));
        }
        entries.push_back({pair.first, pair.second,
                           to_indices(indices, discretisation.backend().device()),
                           at::stack(bands).to(discretisation.options()),
                           modes.spectra(terms, count(terms)).values});
    }
    return entries;
}

at::Tensor away_from_zero(const at::Tensor& values, const at::Tensor& bounds) {
    return values.abs().maximum(min_eigenvalue_share * bounds).copysign(values);
}

/// The parts of a pressure's Schur complement.
struct SchurSpectra {
    SchurSpectra(const BlockSource& source, const Symbol& pressure, const Modes& modes) {
        const Discretisation& discretisation = source.discretisation();
        const int velocity =
            discretisation.space().fields()[field_of(pressure)].multiplier_of.value_or(0);
        components = discretisation.space().fields()[velocity].components;
        std::array<std::vector<SampledTerm>, 5> kinds;
        for (const SampledTerm& term : source.among({pressure})) {
            kinds[total_order(term.test.orders) > 0 ? 1 : 0].push_back(term);
        }
        for (int component = 0; component < components; ++component) {
            for (const SampledTerm& term :
                 source.among({{pressure.kind, field_slot(velocity), component}})) {
                if (!term.region.side) {
                    kinds[2 + term.trial.orders[discretisation.problem().geometry.time_axis()]]
                        .push_back(term);
                }
            }
        }
        std::ranges::copy_if(source.among({volume_symbol}), std::back_inserter(kinds[4]),
                             [](const SampledTerm& term) { return !term.region.side; });
        const auto spectra = [&](int kind) {
            return modes.spectra(kinds[kind], count(source.op->terms()));
        };
        own = spectra(0).values;
        laplacian = spectra(1).values;
        viscous = spectra(2);
        inertia = spectra(3).values;
        volume = spectra(4).values;
    }

    /// The divergence times the gradient, times the number of the velocity's components.
    [[nodiscard]] at::Tensor coupling(const at::Tensor& means) const {
        return volume(means) * laplacian(means) * components;
    }
    [[nodiscard]] at::Tensor steady(const at::Tensor& means) const {
        return own(means) +
               coupling(means) / away_from_zero(viscous.values(means), viscous.bounds(means.abs()));
    }

    int components;
    LinearMap own;
    LinearMap laplacian;
    Modes::Spectra viscous; ///< the velocity's terms without dt(), summed over its components
    LinearMap inertia;
    LinearMap volume;
};

/// Divides each mode by what `eigenvalues` makes of the means [case, term].
Block dividing_block(const BlockSource& source, const Symbol& component,
                     const ContractionKernel& solve,
                     const std::function<at::Tensor(const at::Tensor&, bool)>& eigenvalues) {
    const auto parts = std::make_shared<const std::pair<Selection, ContractionKernel>>(
        Selection(source.discretisation().space().layers(field_of(component), component.component),
                  source.discretisation().backend().device()),
        solve);
    return [=](const at::Tensor& means, bool definite) -> BlockInverse {
        return [parts, values = eigenvalues(means.squeeze(2), definite)](const at::Tensor& residual,
                                                                         at::Tensor& result) {
            const auto& [positions, kernel] = *parts;
            positions.add(result, residual.size(1), kernel(positions.take(residual), values));
        };
    };
}

Block empty_block() {
    return [](const at::Tensor&, bool) -> BlockInverse {
        return [](const at::Tensor&, at::Tensor&) {};
    };
}

/// A typical rate of change along the parametric axis of time: between the slowest and the fastest.
double typical_rate(const Space& space) { return 2 * std::sqrt(space.mesh(0).back().size()); }

} // namespace

std::vector<SampledTerm> BlockSource::among(const std::vector<Symbol>& components) const {
    std::vector<SampledTerm> chosen;
    std::ranges::copy_if(terms, std::back_inserter(chosen), [&](const SampledTerm& term) {
        return std::ranges::count(components, component_of(term.test)) > 0 &&
               std::ranges::count(components, component_of(term.trial)) > 0;
    });
    return chosen;
}

std::unique_ptr<Modes> BlockSource::modes(const Symbol& component,
                                          const std::vector<SampledTerm>& own) const {
    return discretisation().problem().has_shared_dofs()
               ? multipatch_modes(discretisation(), component, own, is_scalable)
               : product_modes(discretisation(), component, own);
}

at::Tensor BlockSource::typical_means(const std::vector<SampledTerm>& chosen) const {
    std::vector<double> means(op->terms().size());
    for (const SampledTerm& term : chosen) {
        means[term.index] = term.mean;
    }
    return to_tensor(means, {1, -1}, discretisation().options());
}

Block steady_block(const BlockSource& source, const Symbol& component) {
    const std::vector<SampledTerm> terms = source.among({component});
    const std::unique_ptr<Modes> modes = source.modes(component, terms);
    const Modes::Spectra spectra = modes->spectra(terms, count(source.op->terms()));
    const Modes::Transform transform =
        modes->transform(spectra.bounds(source.typical_means(terms).abs()), source.precision);
    if (transform.size == 0) {
        return empty_block();
    }
    return dividing_block(
        source, component, transform.solve,
        [spectra, sum = transform.sum_over_parts](const at::Tensor& means, bool definite) {
            const at::Tensor values = sum(spectra.values(means));
            return definite ? values : away_from_zero(values, sum(spectra.bounds(means.abs())));
        });
}

Block transient_block(const BlockSource& source, const std::vector<Symbol>& components) {
    const Discretisation& discretisation = source.discretisation();
    std::vector<SampledTerm> terms = source.among(components);
    for (SampledTerm& term : terms) {
        if (term.trial.orders[discretisation.problem().geometry.time_axis()] > 0) {
            term.mean *= typical_rate(discretisation.space());
        }
    }
    const std::unique_ptr<Modes> modes = source.modes(components.front(), terms);
    const Modes::Transform transform = modes->transform(
        modes->spectra(terms, count(source.op->terms())).bounds(source.typical_means(terms).abs()),
        source.precision);
    if (transform.size == 0) {
        return empty_block();
    }
    const KnotVector& time = discretisation.space().mesh(0).back();
    const std::int64_t p = time.degree();
    const int n = count(components);
    const BandShape shape{(time.size() - 1) * n, (time.degree() + 1) * n - 1, transform.size};
    return [=, entries = band_entries(source, components, *modes), sum = transform.sum_over_parts,
            layers = std::make_shared<const TimeLayers>(source, components, transform),
            solver = discretisation.backend().compile_band_solver(shape, discretisation.type())](
               const at::Tensor& means, bool) -> BlockInverse {
        // [case, term, row, weight, 1]
        const at::Tensor weights =
            at::constant_pad_nd(means, {p - 1, p}).unfold(2, 2 * p + 1, 1).unsqueeze(4);
        const at::Tensor matrices = at::zeros(
            {means.size(0), shape.rows / n, n, shape.width(), shape.systems}, means.options());
        for (const auto& [row, column, indices, bands, spectra] : entries) {
            const std::int64_t first = n - 1 + column - row;
            const at::Tensor target =
                matrices.select(2, row).slice(2, first, first + 2 * p * n + 1, n);
            const at::Tensor factors =
                (weights.index_select(1, indices) * bands).sum(3).movedim(1, 3);
            target.copy_(sum(spectra(factors.flatten(0, 2).contiguous())).view(target.sizes()));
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
    const Field& field = space.fields()[field_of(pressure)];
    const std::unique_ptr<Modes> modes = source.modes(pressure, source.among({pressure}));
    const SchurSpectra spectra(source, pressure, *modes);
    const at::Tensor typical = source.typical_means(source.terms);
    const bool steady = !discretisation.problem().geometry.time;
    const Modes::Transform transform = modes->transform(
        steady ? spectra.steady(typical)
               : spectra.coupling(typical) / (spectra.viscous.bounds(typical.abs()) +
                                              typical_rate(space) * spectra.inertia(typical.abs())),
        source.precision);
    // On a single patch, the first mode spans a pressure's constant null space.
    const at::Tensor kept = at::ones({transform.size}, discretisation.options());
    kept[0] = field.is_up_to_constant && !discretisation.problem().has_shared_dofs() ? 0 : 1;
    const LinearMap& sum = transform.sum_over_parts;
    if (steady) {
        return dividing_block(
            source, pressure, transform.solve,
            [=](const at::Tensor& means, bool) { return sum(spectra.steady(means)) / kept; });
    }
    const TimeBasis velocity(space, field.multiplier_of.value_or(0));
    const at::Tensor for_viscous = TimeBasis(space, field_of(pressure)).matrix(0).inverse();
    const at::Tensor for_inertia =
        for_viscous.mm(velocity.matrix(1)).mm(velocity.matrix(0).inverse());
    return [=, in_time = at::cat({for_viscous, for_inertia}).to(discretisation.options()),
            layers = std::make_shared<const TimeLayers>(source, std::vector{pressure}, transform)](
               const at::Tensor& all_means, bool) -> BlockInverse {
        const at::Tensor means = all_means.mean(2);
        const at::Tensor coupling = spectra.coupling(means);
        const auto share = [&](const at::Tensor& own) {
            return sum(coupling / own).reciprocal().nan_to_num(0, 0, 0) * kept;
        };
        const at::Tensor shares =
            at::stack({share(spectra.viscous.values(means)), share(spectra.inertia(means))}, 1);
        return [=](const at::Tensor& residual, at::Tensor& result) {
            const at::Tensor both =
                in_time.matmul(layers->to_modes(residual)).unflatten(1, {2, -1});
            layers->add((both * shares.unsqueeze(2)).sum(1).contiguous(), residual.size(1), result);
        };
    };
}

} // namespace iganet

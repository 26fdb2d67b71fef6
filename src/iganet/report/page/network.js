// From parameters to coefficients and bounds, as the encodings, ReducedModel and ErrorBounds do.

const ACTIVATIONS = {
  silu: (x) => x / (1 + Math.exp(-x)),
  gelu: (x) => (x * (1 + erf(x / Math.SQRT2))) / 2,
  tanh: (x) => Math.tanh(x),
  relu: (x) => Math.max(x, 0),
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  sin: (x) => Math.sin(x),
};

/** Adds to y the rows of `matrix`, each times its entry of x. */
function addRows(y, matrix, x) {
  for (let row = 0; row < x.length; ++row) {
    const [factor, first] = [x[row], row * y.length];
    for (let i = 0; i < y.length; ++i) y[i] += factor * matrix[first + i];
  }
  return y;
}

/** `matrix` has a row for each entry of x, and then the bias. */
function affine(matrix, x) {
  const columns = matrix.length / (x.length + 1);
  return addRows(new Float64Array(matrix.subarray(x.length * columns)), matrix, x);
}

/** The radial function of each centre at a point, with their distances times `scale`. */
function radialFunctions(point, centres, scale = 1) {
  return Float64Array.from({ length: centres.length / point.length }, (_, centre) => {
    let square = 0;
    point.forEach((x, i) => (square += (x - centres[centre * point.length + i]) ** 2));
    return (1 + (scale * scale * square) / 4) ** -2;
  });
}

class LiveNetwork {
  /** `fieldOf` has the field of each coefficient, and `free` the positions of those that are not prescribed. */
  constructor(network, programs, fieldOf, free) {
    Object.assign(this, network, { programs, fieldOf, free });
  }

  perceptron(inputs) {
    return this.layers.slice(1).reduce(
      (x, layer) => affine(layer, x.map(ACTIVATIONS[this.activation])), affine(this.layers[0], inputs));
  }

  /** The sizes of the fields, and then the coordinates. */
  reducedOutputs(parameters, inputs) {
    if (!this.radial) return this.perceptron(inputs).map((y, i) => this.scaling.mean[i] + this.scaling.spread[i] * y);
    const { bent, mixing, centres, weights } = this.radial;
    const x = [...this.programs[bent].numbers(parameters)];
    const point = addRows(new Float64Array(x.length), mixing, [...x, ...x.flatMap((a) => x.map((b) => a * b))]);
    return affine(weights, radialFunctions(point, centres));
  }

  /** Fills in the free ones among `all` coefficients. */
  run(parameters, all) {
    const inputs = this.programs[this.features].numbers(parameters);
    if (!this.modes) {
      const outputs = this.perceptron(inputs);
      const offsets = affine(this.scaling.trend, inputs);
      const amplitudes = offsets.slice(offsets.length / 2).map(Math.exp);
      this.free.forEach((position, i) => {
        const field = this.fieldOf[position];
        all[position] = offsets[field] + amplitudes[field] * (outputs[i] + this.scaling.shape[i]);
      });
      return;
    }
    const outputs = this.reducedOutputs(parameters, inputs);
    const offsets = affine(this.scaling.offsets, inputs);
    const factors = affine(this.scaling.amplitudes, inputs).map((size, field) => Math.exp(size + outputs[field]));
    const coordinates = Float64Array.from(this.mode_fields, (field, mode) => factors[field] * outputs[factors.length + mode]);
    const rises = addRows(new Float64Array(all.length), this.modes, coordinates);
    for (const position of this.free) all[position] = offsets[this.fieldOf[position]] + rises[position];
  }

  /** That of the fields, and then of each quantity; NaN where there is none. */
  boundsAt(parameters) {
    const { scale, centres, weights, floors } = this.bounds;
    const inputs = this.programs[this.features].numbers(parameters);
    const powers = [1, 2, 7, 8].flatMap((power) => [...inputs].map((x) => x ** power));
    return affine(weights, [...powers, ...radialFunctions(inputs, centres, scale[0])])
      .map((logarithm, i) => (floors[i] < 0 ? NaN : Math.max(Math.exp(logarithm), floors[i])));
  }
}

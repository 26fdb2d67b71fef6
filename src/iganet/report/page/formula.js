// Runs the straight-line code of formula/program.h. A user's formulas are only ever data here.

/** By the series whose terms all have one sign. */
function erf(x) {
  if (!(Math.abs(x) < 6)) return Math.sign(x);
  let sum = x;
  for (let n = 1, term = x; Math.abs(term) > 1e-17 * Math.abs(sum); ++n) {
    term *= (2 * x * x) / (2 * n + 1);
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

/** The others are in Math, under the same name. */
const OPERATIONS = {
  negate: (a) => -a,
  erf: (a) => erf(a),
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  less: (a, b) => +(a < b),
  less_equal: (a, b) => +(a <= b),
  equal: (a, b) => +(a === b),
  select: (a, b, c) => (a !== 0 ? b : c),
};

class Program {
  constructor({ code, constants, inputs, outputs }, names) {
    this.outputs = outputs;
    this.steps = [];
    for (let i = 0; i < code.length; i += 4) {
      const name = names[code[i]];
      const operation = OPERATIONS[name] ?? Math[name];
      const input = name === "symbol" ? inputs[code[i + 1]] : {};
      const operands = [...code.subarray(i + 1, i + 1 + (operation?.length ?? 0))];
      const varies = "slot" in input || operands.some((operand) => this.steps[operand].varies);
      this.steps.push({ name, operation, input, operands, varies,
                        value: name === "constant" ? constants[code[i + 1]] : 0 });
    }
    this.plans = new Map();
  }

  /** The steps that some outputs need, each with a register for a block of points. */
  plan(wanted, block) {
    const key = `${block} ${wanted}`;
    if (!this.plans.has(key)) {
      const needed = new Set(wanted.map((output) => this.outputs[output]));
      for (const index of needed) this.steps[index].operands.forEach((i) => needed.add(i));
      const registers = new Map([...needed].map((index) => [index, new Float64Array(block)]));
      const steps = [...needed].sort((a, b) => a - b).map((index) => {
        const step = this.steps[index];
        const [a, b = a, c = a] = step.operands.map((operand) => registers.get(operand));
        return { ...step, out: registers.get(index), a, b, c };
      });
      this.plans.set(key, { steps, results: wanted.map((i) => registers.get(this.outputs[i])) });
    }
    return this.plans.get(key);
  }

  /** The `wanted` outputs at `size` points; `spline(input)` gives an input at all of them. */
  run(parameters, size = 1, spline = null, wanted = [...this.outputs.keys()]) {
    const block = size === 1 ? 1 : 128;
    const { steps, results } = this.plan(wanted, block);
    const varying = steps.filter((step) => step.varies);
    const sources = varying.map((step) => step.name === "symbol" && spline(step.input));
    for (const { varies, operation, input, value, out, a, b, c } of steps) {
      if (varies) continue;
      out.fill(operation ? operation(a[0], b[0], c[0]) : parameters[input.parameter] ?? value);
    }
    const arrays = wanted.map(() => new Float64Array(size));
    for (let start = 0; start < size; start += block) {
      const n = Math.min(block, size - start);
      for (let i = 0; i < varying.length; ++i) {
        if (sources[i]) varying[i].out.set(sources[i].subarray(start, start + n));
        else runStep(varying[i], n);
      }
      results.forEach((result, i) => arrays[i].set(result.subarray(0, n), start));
    }
    return arrays;
  }

  /** All outputs of a program that depends on parameters alone. */
  numbers(parameters) {
    return this.run(parameters).map((array) => array[0]);
  }
}

/** The common operations have loops of their own, as a call for each point is slow. */
function runStep({ name, operation, out, a, b, c }, n) {
  if (name === "multiply") for (let i = 0; i < n; ++i) out[i] = a[i] * b[i];
  else if (name === "add") for (let i = 0; i < n; ++i) out[i] = a[i] + b[i];
  else if (name === "subtract") for (let i = 0; i < n; ++i) out[i] = a[i] - b[i];
  else if (name === "divide") for (let i = 0; i < n; ++i) out[i] = a[i] / b[i];
  else for (let i = 0; i < n; ++i) out[i] = operation(a[i], b[i], c[i]);
}

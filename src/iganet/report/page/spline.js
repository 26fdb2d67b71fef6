// Tensor-product B-splines on grids. Arrays have their first axis fastest.

const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

/** The basis along one axis. */
class Axis {
  constructor(degree, knots) {
    this.degree = degree;
    this.knots = knots;
    this.size = knots.length - degree - 1;
    this.breakpoints = [...new Set(knots.slice(degree, this.size + 1))];
    this.low = knots[degree];
    this.high = knots[this.size];
  }

  /** A knot belongs to the span on its right, and the last to that on its left. */
  span(t) {
    let [low, high] = [this.degree, this.size];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.knots[middle] <= t && this.knots[middle] < this.high) low = middle;
      else high = middle;
    }
    return low;
  }

  /** The band matrix [point, function] of derivative `order`: row r starts at column first[r]. */
  table(points, order) {
    const { degree, knots } = this;
    const width = degree + 1;
    const first = new Int32Array(points.length);
    const values = new Float64Array(points.length * width);
    points.forEach((t, row) => {
      const span = this.span(t);
      const own = values.subarray(row * width);
      first[row] = span - degree;
      own[0] = order > degree ? 0 : 1;
      for (let k = 1; k <= degree; ++k) {
        const differentiates = k > degree - order;
        for (let j = k - 1; j >= 0; --j) {
          const [left, right] = [knots[span - k + 1 + j], knots[span + 1 + j]];
          const share = own[j] / (right - left);
          own[j + 1] += share * (differentiates ? k : t - left);
          own[j] = share * (differentiates ? -k : right - t);
        }
      }
    });
    return { first, values, width, rows: points.length, columns: this.size };
  }
}

/** Stands in for an axis that a spline lacks, as a geometry does that of time. */
const constantAxis = new Axis(0, [0, 1]);

/** A grid is a list of rules {points, weights}, one for each axis. */
const ruleAt = (...points) => ({ points });
const shapeOf = (grid) => grid.map((rule) => rule.points.length);

function pointOf(grid, index) {
  return grid.map(({ points }) => {
    const t = points[index % points.length];
    index = Math.floor(index / points.length);
    return t;
  });
}

function weightsOf(grid) {
  return grid.reduce((inner, { weights }) => {
    const all = new Float64Array(inner.length * weights.length);
    weights.forEach((weight, i) => all.set(inner.map((w) => w * weight), i * inner.length));
    return all;
  }, Float64Array.of(1));
}

/** A rule keeps its tables, so a slider's move computes none. */
function tableOf(rule, axis, order = 0) {
  rule.tables ??= new Map();
  if (!rule.tables.has(axis)) rule.tables.set(axis, []);
  return (rule.tables.get(axis)[order] ??= axis.table(rule.points, order));
}

/** From [outer, column, inner] to [outer, row, inner], or back with the transpose. */
function contract({ first, values, width, rows, columns }, data, inner, transposed = false) {
  const outer = data.length / (inner * (transposed ? rows : columns));
  const result = new Float64Array(outer * inner * (transposed ? columns : rows));
  for (let o = 0; o < outer; ++o) {
    for (let row = 0; row < rows; ++row) {
      for (let j = 0; j < width; ++j) {
        const factor = values[row * width + j];
        const atRow = (o * rows + row) * inner;
        const atColumn = (o * columns + first[row] + j) * inner;
        const to = transposed ? atColumn : atRow;
        const from = transposed ? atRow : atColumn;
        for (let i = 0; i < inner; ++i) result[to + i] += factor * data[from + i];
      }
    }
  }
  return result;
}

/** Derivative `orders` of one component at all points of a grid. */
function evaluateSpline(basis, coefficients, component, grid, orders) {
  const axes = grid.map((_, i) => basis[i] ?? constantAxis);
  const shape = axes.map((axis) => axis.size);
  const size = product(shape);
  let data = coefficients.subarray(component * size, (component + 1) * size);
  // The axes that shrink the array most go first.
  const growth = (i) => grid[i].points.length / axes[i].size;
  for (const i of [...grid.keys()].sort((a, b) => growth(a) - growth(b))) {
    data = contract(tableOf(grid[i], axes[i], orders[i]), data, product(shape.slice(0, i)));
    shape[i] = grid[i].points.length;
  }
  return data;
}

/**
 * Solves with a square band matrix along the middle axis of data [outer, row, inner], in place.
 * There is no pivoting, which neither a collocation matrix nor a positive definite one needs.
 */
function solveBanded({ first, values, width, rows }, data, inner) {
  const matrix = values.slice();
  const at = (row, column) => row * width + column - first[row];
  const eachLine = (work) => {
    for (let start = 0; start < data.length; start += rows * inner) {
      for (let i = 0; i < inner; ++i) work(start + i);
    }
  };
  const subtract = (row, other, factor) =>
    eachLine((i) => (data[i + row * inner] -= factor * data[i + other * inner]));
  for (let row = 0; row < rows; ++row) {
    for (let above = first[row]; above < row; ++above) {
      const factor = matrix[at(row, above)] / matrix[at(above, above)];
      for (let column = above + 1; column < first[above] + width; ++column) {
        matrix[at(row, column)] -= factor * matrix[at(above, column)];
      }
      subtract(row, above, factor);
    }
  }
  for (let row = rows - 1; row >= 0; --row) {
    for (let below = row + 1; below < first[row] + width; ++below) {
      subtract(row, below, matrix[at(row, below)]);
    }
    eachLine((i) => (data[i + row * inner] /= matrix[at(row, row)]));
  }
}

function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; ++i) sum += a[i] * b[i];
  return sum;
}

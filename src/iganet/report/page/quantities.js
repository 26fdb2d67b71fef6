// The quantities of a state, by the methods of operator/quantities.cpp.

/** All of them. One that the page cannot compute is NaN, and so is any formula that holds it. */
function quantitiesOf(model, state) {
  const values = model.quantities.map((quantity) => quantityOf(model, state, quantity));
  return model.quantities.map(({ kind, place }, i) =>
    (kind === "formula" ? model.programs[place].numbers([...state.parameters, ...values])[0] : values[i]));
}

function quantityOf(model, state, { kind, place, regions }) {
  if (kind === "absent" || kind === "formula") return NaN;
  const probes = regions.map((region) => new Probe(model, state, region));
  if (kind === "integral") return probes.reduce((sum, probe) => sum + probe.integral(), 0);
  if (kind === "value") {
    const target = model.programs[place].numbers(state.parameters);
    for (const probe of probes) {
      const at = probe.locate(target);
      if (at) return probe.at(at);
    }
    return NaN;
  }
  const sign = kind === "max" ? 1 : -1;
  return sign * Math.max(...probes.map((probe) => probe.maximum(sign)));
}

/** A quantity's formula on one of its regions. */
class Probe {
  constructor({ domain, programs }, state, { patch, grid, program }) {
    Object.assign(this, { domain, state, patch, grid, program: programs[program] });
  }

  on(grid) {
    return this.domain.evaluate(this.program, this.state, this.patch, grid)[0];
  }

  at(point) {
    return this.on(point.map((t) => ruleAt(t)))[0];
  }

  clamped(point) {
    return point.map((t, axis) => clamp(t, this.grid[axis].points[0], this.grid[axis].points.at(-1)));
  }

  integral() {
    return dot(this.on(this.grid), weightsOf(this.grid));
  }

  /** Compass search from the best point of the grid. */
  maximum(sign) {
    const score = (value) => (Number.isFinite(value) ? sign * value : -Infinity);
    const scores = this.on(this.grid).map(score);
    const start = indexOfLargest(scores);
    let [best, point] = [scores[start], pointOf(this.grid, start)];
    const spacings = this.grid.map(({ points }, axis) => {
      const next = Math.min(points.indexOf(point[axis]) + 1, points.length - 1);
      return points[next] - points[Math.max(next - 1, 0)];
    });
    for (let round = 0, scale = 0.5; round < 100 && scale > 1e-4; ++round) {
      const before = best;
      spacings.forEach((spacing, axis) => {
        for (const step of [scale * spacing, -scale * spacing]) {
          const trial = this.clamped(point.map((t, i) => (i === axis ? t + step : t)));
          const value = score(this.at(trial));
          if (value > best) [best, point] = [value, trial];
        }
      });
      scale *= best > before ? 1 : 0.25;
    }
    return best;
  }

  /**
   * The parametric point of `target`, a physical point and then a share of the time, or null.
   * Gauss and Newton's method starts from the nearest point of the grid.
   */
  locate(target) {
    const { dimension, directions } = this.domain;
    const time = target.slice(dimension);
    if (time.some((share) => !(Math.abs(share - 0.5) <= 0.500001))) return null;
    const offsets = (space) => this.domain
      .sample(this.state, this.patch, [...space, ...time.map((t) => ruleAt(t))])
      .x.slice(0, dimension).map((values, i) => values.map((x) => x - target[i]));
    const offsetAt = (point) => offsets(point.map((t) => ruleAt(t))).map((values) => values[0]);
    if (dimension === 0) return this.clamped(time);

    const space = this.grid.slice(0, directions);
    const distances = lengthsOf(offsets(space));
    const reach = Math.max(...rangeOf([distances]));
    let point = pointOf(space, indexOfLargest(distances.map((distance) => -distance)));
    for (let round = 0; round < 30; ++round) {
      const offset = offsetAt(point);
      if (Math.hypot(...offset) <= 1e-12 * reach) break;
      const tangents = space.map(({ points }, axis) => {
        const step = 1e-7 * (points.at(-1) - points[0]) * (point[axis] < points.at(-1) ? 1 : -1);
        return offsetAt(point.map((t, i) => (i === axis ? t + step : t))).map((x, i) => (x - offset[i]) / step);
      });
      const metric = tangents.flatMap((a) => tangents.map((b) => dot(a, b) + (a === b ? 1e-20 * reach ** 2 : 0)));
      const move = tangents.map((tangent) => dot(tangent, offset));
      solveBanded({ first: move.map(() => 0), values: metric, width: directions, rows: directions }, move, 1);
      if (!move.every(Number.isFinite)) break;
      point = this.clamped(point.map((t, i) => t - move[i]));
    }
    return Math.hypot(...offsetAt(point)) <= 1e-6 * reach ? this.clamped([...point, ...time]) : null;
  }
}

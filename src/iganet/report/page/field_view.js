// A field of a state, as a curve or in colours, and the controls that choose what is shown.

const DRAWN_POINTS = 8000;

/** Which value, at which instant and on which parts: shared by the views of a section. */
class Choice {
  /** `state` is any case; `onChange` hears of each change. */
  constructor(domain, sides, state, onChange) {
    Object.assign(this, { domain, instant: 1, camera: new Camera(), node: row("controls") });
    const views = domain.views.filter(({ isInput }) => !isInput);
    const select = (name, texts, choose, first = 0) => {
      const menu = html("select", { name }, texts.map((text) => html("option", {}, text)));
      menu.selectedIndex = first;
      menu.addEventListener("change", () => {
        choose(menu.selectedIndex);
        onChange();
      });
      choose(first);
      if (texts.length > 1) this.node.append(html("label", {}, name, menu));
    };
    // The length of an ODE's vector says less than its entries.
    const first = domain.dimension === 0 ? views.findIndex(({ outputs }) => outputs.length === 1) : 0;
    select("field", views.map(({ name }) => name), (i) => (this.view = views[i]), first);

    const surface = domain.pieces(domain.surface(sides), DRAWN_POINTS);
    Object.assign(this, { pieces: surface, outlines: [] });
    if (domain.directions === 3) {
      const planes = domain.pieces(domain.middlePlanes(), DRAWN_POINTS);
      // Where all sides are held at one value, only the inside shows anything.
      const [outside, inside] = [surface, planes].map((pieces) => {
        const [low, high] = rangeOf(pieces.map((piece) => this.sample([state], this.view, piece).values));
        return high - low;
      });
      select("on", ["the outer surface", "the middle planes"], (i) => {
        [this.pieces, this.outlines] = i === 0 ? [surface, []] : [planes, surface];
      }, outside > 1e-3 * inside ? 0 : 1);
    }
    if (domain.hasTime && !domain.drawsTime) {
      const slider = html("input", { type: "range", name: "time", min: 0, max: 1, step: "any", value: 1 });
      slider.addEventListener("input", () => {
        this.instant = slider.valueAsNumber;
        onChange();
      });
      this.node.append(html("label", {}, "time", slider));
    }
  }

  /** {position, values} of one state on a piece; of two, the values are their difference. */
  sample(states, view, { patch, grid }) {
    const [own, other] = states.map((state) =>
      this.domain.sample(state, patch, this.domain.atInstant(grid, this.instant), view.outputs));
    const entries = other ? own.entries.map((entry, k) => entry.map((v, i) => v - other.entries[k][i]))
                          : own.entries;
    return { position: own.x, values: entries.length > 1 ? lengthsOf(entries) : entries[0] };
  }
}

class FieldView {
  constructor(choice, tallest) {
    const { domain, camera } = choice;
    this.choice = choice;
    const names = domain.drawsTime ? domain.coordinates : domain.coordinates.slice(0, domain.dimension);
    this.plot = domain.isCurve ? new Chart(tallest - 60)
                               : new Picture(names, camera, tallest, (...hit) => this.describe(...hit));
    this.caption = html("figcaption");
    this.node = html("figure", {}, this.caption, this.plot.node);
  }

  /** Takes one state, or two for their difference. Returns the range of the values. */
  sample(states, view = this.choice.view) {
    Object.assign(this, { states, view });
    this.layers = this.choice.pieces.map((piece) => ({ ...piece, ...this.choice.sample(states, view, piece) }));
    return rangeOf(this.layers.map(({ values }) => values));
  }

  /** `room` holds positions that must fit in as well. */
  draw(title, range, room = []) {
    const { domain, outlines } = this.choice;
    const { layers, view } = this;
    const isDifference = this.states.length > 1;
    const instant = domain.hasTime && !domain.drawsTime ? ` at t = ${formatNumber(layers[0].position.at(-1)[0])}` : "";
    this.caption.textContent = title + instant;
    if (domain.isCurve) {
      const across = rangeOf([...layers.map(({ position }) => position), ...room].map(([x]) => x));
      this.plot.draw({ name: domain.coordinates[0], range: across }, { name: view.name, range },
                     layers.map(({ position: [x], values: y }) =>
                       ({ x, y, kind: "line", colour: isDifference ? SECOND : FIRST })));
      return;
    }
    const isSigned = isDifference && view.outputs.length === 1;
    const reach = Math.max(-range[0], range[1]);
    const frame = outlines.map((piece) =>
      ({ ...piece, position: domain.sample(this.states[0], piece.patch, piece.grid).x }));
    this.plot.draw({ layers: [...layers, ...frame], room, description: title,
                     range: widened(isSigned ? [-reach, reach] : range), colours: isSigned ? DIVERGING : SEQUENTIAL });
  }

  /** The spline's own value at a point of a layer, not that of the triangles. */
  describe({ patch, grid, along }, index) {
    const point = grid.map(({ points }, axis) => {
      const at = index[along.indexOf(axis)] ?? 0;
      const [from, to] = [points[Math.floor(at)], points[Math.ceil(at)]];
      return ruleAt(from + (to - from) * (at % 1));
    });
    const { position, values } = this.choice.sample(this.states, this.view, { patch, grid: point });
    const place = this.plot.names.map((name, i) => `${name} = ${formatNumber(position[i][0])}`);
    return `${place.join(", ")}: ${formatNumber(values[0], digitsFor(this.plot.scene.range, 5))}`;
  }
}

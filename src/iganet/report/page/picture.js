// Sheets and lines in the plane, between two axes, or in space, where a drag turns them.

/** More would slow the sliders on a fine screen. */
const MOST_PIXELS = 600_000;
/** A more slender shape is stretched, or it would be a hairline. */
const MOST_ASPECT = 30;

/** The direction of view, which the pictures of one section share. */
class Camera {
  constructor() {
    Object.assign(this, { yaw: 0.9, pitch: 0.5, stages: [] });
    this.render = oncePerFrame(() => this.stages.forEach((stage) => stage.render()));
  }

  /** The directions that point right, up and towards the viewer. */
  frame() {
    const [s, c] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    const [up, flat] = [Math.sin(this.pitch), Math.cos(this.pitch)];
    return [[c, s, 0], [-up * s, up * c, flat], [flat * s, -flat * c, up]];
  }

  follow(stage) {
    this.stages.push(stage);
    stage.node.classList.add("turns");
    let last = null;
    stage.node.addEventListener("pointerdown", (event) => {
      stage.node.setPointerCapture(event.pointerId);
      last = event;
    });
    stage.node.addEventListener("pointermove", (event) => {
      if (!last || !event.buttons) return;
      this.yaw -= (event.clientX - last.clientX) / 120;
      this.pitch = clamp(this.pitch + (event.clientY - last.clientY) / 120, -Math.PI / 2, Math.PI / 2);
      last = event;
      this.render();
    });
    stage.node.addEventListener("lostpointercapture", () => (last = null));
  }
}

/** How bright each point of a sheet is, by the angle of its normal to a lamp beside the viewer. */
function lightOf({ x, y, z, shape: [columns, rows] }) {
  return x.map((_, i) => {
    const [a, b] = [i % columns > 0 ? i - 1 : i, (i + 1) % columns > 0 ? i + 1 : i];
    const [c, d] = [i >= columns ? i - columns : i, i + columns < columns * rows ? i + columns : i];
    const ux = x[b] - x[a], uy = y[b] - y[a], uz = z[b] - z[a];
    const vx = x[d] - x[c], vy = y[d] - y[c], vz = z[d] - z[c];
    const nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx;
    const cosine = Math.abs(-0.3 * nx - 0.45 * ny + 0.84 * nz) / Math.sqrt(nx * nx + ny * ny + nz * nz);
    return 0.7 + 0.3 * Math.min(cosine || 0, 1);
  });
}

class Picture {
  /** `names` are those of the coordinates. `describe(hit)` is the text for what the pointer is on. */
  constructor(names, camera, tallest, describe) {
    Object.assign(this, { names, camera, tallest, describe, isSolid: names.length === 3 });
    this.stage = new Stage((width) => this.render(width));
    this.raster = new Raster(html("canvas"));
    this.stage.node.prepend(this.raster.canvas);
    this.colours = row("colours");
    this.readout = html("output", { class: "readout", "aria-live": "off" });
    this.node = html("div", {}, this.stage.node, this.colours, this.readout);
    if (this.isSolid) camera.follow(this.stage);
    this.stage.onPointer((pointer) => {
      this.pointer = pointer;
      this.readOut();
    });
  }

  /**
   * A layer is a piece with `position`, an array for each coordinate. It is filled by its `values`
   * or with `fill`, drawn as a line in `stroke`, or else only outlined; it may have a `tag` in
   * `colour`, and show its mesh. `room` holds more positions that must fit in.
   */
  draw(scene) {
    this.scene = scene;
    if (scene.colours) {
      const [low, high] = scene.range;
      const stops = scene.colours.map((colour) => `rgb(${colour})`);
      this.colours.replaceChildren(
        html("div", { style: `background: linear-gradient(to right, ${stops})` }),
        html("div", {}, [low, (low + high) / 2, high].map((value) =>
          html("span", {}, formatNumber(Math.abs(value) < 1e-9 * (high - low) ? 0 : value, digitsFor(scene.range))))));
    }
    this.stage.render();
    return this;
  }

  /** Right, up and towards the viewer, in physical units. */
  turned(position) {
    if (!this.isSolid) {
      const zeros = new Float64Array(position[0].length);
      return [position[0], this.names.length > 1 ? position[1] : zeros, zeros];
    }
    const [x, y, z] = position;
    return this.camera.frame().map(([a, b, c]) => x.map((_, i) => a * x[i] + b * y[i] + c * z[i]));
  }

  /** The height, the maps to pixels and the axes that fit the ranges across and up. */
  layOut(width, across, up) {
    const [dx, dy] = [across[1] - across[0], up[1] - up[0]];
    const isLine = this.names.length === 1;
    const margin = this.scene.margin ?? 6;
    if (this.isSolid) {
      const height = Math.min(0.8 * width, this.tallest);
      const unit = Math.min((width - 2 * margin - 30) / dx, (height - 2 * margin) / dy);
      const scale = ([low, high], middle, sign) => (x) => middle + sign * unit * (x - (low + high) / 2);
      const near = rangeOf(this.scene.layers.map(({ position }) => this.turned(position.map((x) => x.subarray(0, 1)))[2]));
      return { height, axes: this.compass(height),
               scales: [scale(across, width / 2, 1), scale(up, height / 2, -1), scale(near, 0, 1)] };
    }
    const isTrue = this.names[1] === "y" && dx < MOST_ASPECT * dy && dy < MOST_ASPECT * dx;
    const room = [width - 72 - 2 * margin, Math.min(width, this.tallest) - 44 - 2 * margin];
    const unit = Math.min(room[0] / dx, room[1] / dy);
    const tall = isLine ? 10 : isTrue ? unit * dy : Math.min(room[1], 0.7 * room[0]);
    const y = { name: this.names[1] ?? "", ticks: isLine ? [] : ticksOf(up, tall / 50) };
    if (tall < 30) y.ticks.splice(1);
    const gutter = Math.max(widthOfTicks(y.ticks) + 26, isLine ? 0 : 58);
    const wide = Math.min(isTrue ? unit * dx : Infinity, width - gutter - 14 - 2 * margin);
    const left = gutter + (width - gutter - 14 - 2 * margin - wide) / 2;
    const box = { left, right: left + wide + 2 * margin, top: 4, bottom: 4 + tall + 2 * margin };
    const x = { name: this.names[0], ticks: ticksAcross(across, Math.max(wide, 30)),
                scale: scaleOf(across, left + margin, left + margin + wide) };
    y.scale = scaleOf(up, box.bottom - margin, box.bottom - margin - (isTrue ? (wide * dy) / dx : tall));
    return { height: Math.round(box.bottom + 38), axes: axesOf(box, x, y, false),
             scales: [x.scale, y.scale, () => 0] };
  }

  compass(height) {
    const [right, up] = this.camera.frame();
    return this.names.flatMap((name, i) => [
      svg("path", { class: "axis", d: `M30 ${height - 30}l${17 * right[i]} ${-17 * up[i]}` }),
      svg("text", { x: 30 + 24 * right[i], y: height - 27 - 24 * up[i], "text-anchor": "middle" }, name)]);
  }

  render(width) {
    if (!this.scene) return;
    const { layers, room = [], range, colours, description } = this.scene;
    const turned = [...layers.map(({ position }) => position), ...room].map((x) => this.turned(x));
    const [across, up] = [0, 1].map((axis) => widened(rangeOf(turned.map((x) => x[axis]))));
    const { height, axes, scales } = this.layOut(width, across, up);
    this.raster.clear(width, height, Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * height))));
    const shades = colours && shadesOf(colours);
    this.placed = layers.map((layer, index) => {
      const [x, y, z] = turned[index].map((values, axis) => linearMap(values, scales[axis]));
      const placed = { ...layer, x, y, z };
      if (layer.values || layer.fill) {
        placed.level = layer.values ? linearMap(layer.values, scaleOf(range, 0, 1)) : new Float64Array(x.length);
        placed.light = this.isSolid ? lightOf(placed) : new Float64Array(x.length).fill(1);
        this.raster.fill(placed, index, layer.values ? shades : Uint8Array.from(layer.fill));
      }
      return placed;
    });
    this.raster.show();
    this.stage.show(height, description, [...axes, ...this.lines(), ...this.tags(width, height)]);
    this.readOut();
  }

  isShown({ x, y, z }, i) {
    // The end of a curve lies within the curve's own thickness.
    return Number.isFinite(x[i] + y[i]) && (!this.isSolid || x.length === 1 || this.raster.shows(x[i], y[i], z[i]));
  }

  lines() {
    const paths = { mesh: "", edge: "" };
    const sides = [];
    for (const layer of this.placed) {
      const [columns = 1, rows] = layer.shape;
      const line = (first, stride, count) => pathThrough(
        count, (i) => layer.x[first + i * stride], (i) => layer.y[first + i * stride],
        (i) => this.isShown(layer, first + i * stride));
      if (layer.stroke) {
        sides.push(svg("path", { class: columns > 1 ? "side" : "mark", ...coloured(layer.stroke), d: line(0, 1, columns) }));
      }
      if (!rows) continue;
      layer.knots.forEach((knots, axis) => knots.forEach((knot, k) => {
        const kind = k === 0 || k === knots.length - 1 ? "edge" : "mesh";
        if (kind === "mesh" && !layer.showsMesh) return;
        paths[kind] += axis === 0 ? line(knot, columns, rows) : line(knot * columns, 1, columns);
      }));
    }
    return [...Object.entries(paths).map(([kind, d]) => svg("path", { class: kind, d })), ...sides];
  }

  /** Each at the middle of what can be seen of its layer, unless an earlier one is in the way. */
  tags(width, height) {
    const boxes = [];
    return this.placed.flatMap((layer, index) => {
      const { x, y, tag, fill, colour } = layer;
      if (!tag) return [];
      const seen = [...x.keys()].filter((i) =>
        fill ? this.raster.owner[this.raster.pixelAt(x[i], y[i])] === index : this.isShown(layer, i));
      if (seen.length < 0.1 * x.length) return [];
      const [mx, my] = [x, y].map((values) => seen.reduce((sum, i) => sum + values[i], 0) / seen.length);
      const text = tag.length > 24 ? `${tag.slice(0, 23)}…` : tag;
      const wide = 6.7 * text.length + 10;
      const free = seen
        .sort((a, b) => Math.hypot(x[a] - mx, y[a] - my) - Math.hypot(x[b] - mx, y[b] - my))
        .slice(0, Math.ceil(0.6 * seen.length))
        .map((i) => ({ x: clamp(x[i] - wide / 2, 1, width - wide - 1), y: clamp(y[i] - 9, 1, height - 19), wide }))
        .find((box) => boxes.every((other) =>
          Math.abs(box.y - other.y) > 19 || box.x > other.x + other.wide + 1 || other.x > box.x + wide + 1));
      if (!free) return [];
      boxes.push(free);
      return [svg("rect", { class: "tag", ...coloured(colour), x: free.x, y: free.y, width: wide, height: 18, rx: 4 }),
              svg("text", { class: "tag", x: free.x + wide / 2, y: free.y + 13, "text-anchor": "middle" }, text)];
    });
  }

  readOut() {
    const hit = this.pointer && this.placed && this.raster.pick(this.placed, this.pointer);
    this.readout.textContent = hit ? this.describe(this.placed[hit.owner], hit.index) : "";
  }
}

/** values.map(scale) for a scale that is linear, without a call for each value. */
function linearMap(values, scale) {
  const [low, high] = widened(rangeOf([values]));
  const [start, slope] = [scale(low), (scale(high) - scale(low)) / (high - low)];
  const result = new Float64Array(values.length);
  for (let i = 0; i < values.length; ++i) result[i] = start + slope * (values[i] - low);
  return result;
}

// The section in which the network runs.

/** A slider and a box for typing, which keep `values[index]` and each other up to date. */
function sliderFor({ name, low, high, log }, index, values, onChange) {
  const [warp, unwarp] = log ? [Math.log10, (x) => 10 ** x] : [(x) => x, (x) => x];
  const id = `parameter-${index}`;
  const slider = html("input", { type: "range", id, name, min: warp(low), max: warp(high), step: "any" });
  const box = html("input", { type: "number", min: low, max: high, step: "any", "aria-label": `value of ${name}` });
  const take = (value) => {
    values[index] = clamp(value, low, high);
    box.value = formatNumber(values[index], 15);
    slider.setAttribute("aria-valuetext", box.value);
    onChange();
  };
  // The network gets the very number that the box shows.
  const slide = () => take(Number(unwarp(slider.valueAsNumber).toPrecision(digitsFor([low, high], 6))));
  slider.addEventListener("input", slide);
  box.addEventListener("change", () => {
    take(Number.isFinite(box.valueAsNumber) ? box.valueAsNumber : values[index]);
    slider.value = warp(values[index]);
  });
  slider.value = (warp(low) + warp(high)) / 2;
  slide();
  return row("slider", html("label", { for: id }, name), slider, box);
}

/** The shapes at corners of the ranges. A frame that holds them all stays still as the shape moves. */
function extremeShapes(model, parameters, sides) {
  const pieces = model.domain.pieces(model.domain.surface(sides), 300).map(({ patch, grid }) => ({
    patch,
    grid: grid.map(({ points }) => ruleAt(...points.filter((_, i) =>
      i % Math.ceil(points.length / 8) === 0 || i === points.length - 1))),
  }));
  const varying = parameters.filter(({ varies }) => varies);
  const corners = 2 ** varying.length;
  const positions = [];
  for (let k = 0; k < Math.min(corners, 64, 2 + 200 / pieces.length); ++k) {
    const bits = (k * 0x9e3779b1) % corners;
    const state = model.shape(parameters.map((p) => ((bits >> varying.indexOf(p)) & 1 ? p.high : p.low)));
    positions.push(...pieces.map(({ patch, grid }) => model.domain.sample(state, patch, grid).x));
  }
  return [model.domain.coordinates.map((_, axis) => Float64Array.from(positions.flatMap((x) => [...x[axis]])))];
}

function aboutBounds({ bounds, no_bounds }) {
  if (!bounds) return `There are no bounds: ${no_bounds}.`;
  return "The bounds are calibrated to hold for 99% of cases from the ranges, and leave out the error of the mesh. " +
         `Measured coverage: ${formatShare(bounds.coverage)} of ${counted(bounds.measured_cases, "unseen case")}.`;
}

function showSliders(section, data, domain) {
  if (data.sliders.missing) {
    section.append(paragraph(data.sliders.missing));
    document.querySelector("footer").before(section);
    return null;
  }
  const { parameters, sides } = data.problem;
  const typical = statesOf(data.pictures.typical).reference;
  const model = new LiveModel(data.sliders, domain, typical);
  const room = extremeShapes(model, parameters, sides);
  const values = [...typical.parameters];
  const live = { model, state: null };

  const numberFor = (name) => html("output", { "data-name": name, "aria-live": "off" });
  const extremes = ["min", "max"].map(numberFor);
  const quantities = model.quantities.map(({ name }) => numberFor(name));
  const hasBounds = Boolean(model.network.bounds);
  const bounds = ["error", ...model.quantities.map(({ name }) => name)].map((name) => html("output", { "data-bound": name, "aria-live": "off" }));
  const showBounds = () => model.network.boundsAt(live.state.parameters).slice(0, bounds.length).forEach((bound, i) => {
    bounds[i].value = Number.isNaN(bound) ? "no bound" : `${i > 0 ? "\u00b1 " : ""}${formatError(bound)}`;
  });
  const showQuantities = () => {
    const start = performance.now();
    quantitiesOf(model, live.state).forEach((value, i) => {
      const isAbsent = Number.isNaN(value) && ["absent", "formula"].includes(model.quantities[i].kind);
      quantities[i].value = isAbsent ? "only in iganet-infer" : formatNumber(value, 6);
      quantities[i].style.opacity = "";
    });
    areQuantitiesSlow = performance.now() - start > 8;
  };
  let areQuantitiesSlow = true;
  let timer = 0;
  let scale = null;

  const redraw = oncePerFrame(() => {
    live.state = model.predict([...values]);
    const range = view.sample([live.state]);
    if (!holdsScale.checked || scale?.view !== choice.view) scale = { range, view: choice.view };
    view.draw(choice.view.name, scale.range, room);
    extremes.forEach((output, i) => (output.value = formatNumber(range[i], digitsFor(range, 6))));
    if (hasBounds) showBounds();
    // Those that would hold up a frame wait until the sliders rest.
    clearTimeout(timer);
    if (!areQuantitiesSlow) return showQuantities();
    quantities.forEach((output) => (output.style.opacity = 0.4));
    timer = setTimeout(showQuantities, 120);
  });
  const choice = new Choice(domain, sides, typical, redraw);
  const view = new FieldView(choice, 480);
  const holdsScale = html("input", { type: "checkbox" });
  holdsScale.addEventListener("change", redraw);
  choice.node.append(html("label", {}, holdsScale, "hold the scale"));

  const letters = Math.max(...parameters.map(({ name, varies }) => (varies ? name.length : 0)));
  section.append(
    paragraph("The trained network runs in this page, and gives the answers of iganet-infer." +
              (domain.dimension === 3 ? " Drag the picture to turn it." : "")),
    row("split", html("div", {}, choice.node, view.node),
        html("div", { style: `--letters: ${letters}` },
             parameters.flatMap((parameter, i) => (parameter.varies ? sliderFor(parameter, i, values, redraw) : [])),
             table([["min drawn", extremes[0]], ["max drawn", extremes[1]],
                    ...(hasBounds ? [["bound on the relative error", bounds[0]]] : []),
                    ...model.quantities.map(({ name }, i) => [name, quantities[i], ...(hasBounds ? [bounds[i + 1]] : [])])]),
             paragraph(aboutBounds(data.summary)))));
  return live;
}

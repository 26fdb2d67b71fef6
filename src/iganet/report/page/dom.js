// Makes elements. Strings only ever become text nodes or attributes, and so are never markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const paragraph = (text) => html("p", {}, text);
const row = (kind, ...children) => html("div", { class: kind }, ...children);
const coloured = (colour) => ({ style: `--colour: ${colour}` });
const swatch = (colour) => html("span", { class: "swatch", ...coloured(colour) });

/** The first cell of each row is its heading. */
function table(rows, headings = []) {
  const line = ([first, ...rest]) =>
    html("tr", {}, html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell)));
  const head = html("thead", {}, html("tr", {}, headings.map((text) => html("th", {}, text))));
  return html("table", {}, headings.length ? head : [], html("tbody", {}, rows.map(line)));
}

/** The place of a chart or a picture. `render(width)` fills it, and again when its width changes. */
class Stage {
  constructor(render) {
    this.svg = svg("svg", { role: "img" });
    this.node = row("stage", this.svg);
    this.width = 0;
    this.render = () => this.width > 0 && render(this.width);
    new ResizeObserver(() => {
      if (this.node.clientWidth === this.width) return;
      this.width = this.node.clientWidth;
      // Rendering sets the height, which an observer must not do itself.
      requestAnimationFrame(this.render);
    }).observe(this.node);
  }

  show(height, description, children) {
    filled(this.svg, { height, "aria-label": description }, []).replaceChildren(...children);
  }

  /** `listen` hears [x, y] in the stage, and null when the mouse has left. */
  onPointer(listen) {
    for (const type of ["pointermove", "pointerdown"]) {
      this.node.addEventListener(type, ({ clientX, clientY }) => {
        const { left, top } = this.node.getBoundingClientRect();
        listen([clientX - left, clientY - top]);
      });
    }
    this.node.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && listen(null));
  }
}

/** Calls `work` once before the next frame, however often it is asked. */
function oncePerFrame(work) {
  let isAsked = false;
  return () => {
    if (isAsked) return;
    isAsked = true;
    requestAnimationFrame(() => {
      isAsked = false;
      work();
    });
  };
}

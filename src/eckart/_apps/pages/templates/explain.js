// What the scripts of an explanation's sections share. Angles are in degrees.
const BLUE = "#2166ac";
const ORANGE = "#d6602a";
const GREY = "#b4bac1";
const PALE_GREY = "#e9ecef";
const INK = "#22282e";

// A number this small beside the largest of its kind is taken to be 0.
const ROUNDING = 1e-12;

// A stage is a square SVG from -EDGE to EDGE. What is drawn on it reaches as far as FILLED.
const EDGE = 100;
const FILLED = 88;

const byId = (id) => document.getElementById(id);
const sliderValue = (id) => Number(byId(id).value);
const radians = (angle) => (angle * Math.PI) / 180;
const angleOf = ([x, y]) => (Math.atan2(y, x) * 180) / Math.PI;
const direction = (angle) => [Math.cos(radians(angle)), Math.sin(radians(angle))];

// Writes a number as the text does: few decimals, and 0 for what is only rounding beside `scale`.
function formatNumber(value, { scale = 0, decimals = 4 } = {}) {
  const size = Math.abs(value);
  if (size <= ROUNDING * scale || !size) return "0";
  if (size < 1e-3 || size >= 1e9) return Number(value.toPrecision(4)).toExponential();
  return String(Number(value.toFixed(decimals)));
}

const formatAngle = (angle) => `${Number(angle.toFixed(2))}°`;

// Appends an element of the parent's own kind, HTML or SVG, and returns it.
function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function addLine(svg, [x1, y1], [x2, y2], { colour, width, ...more }) {
  const style = { stroke: colour, "stroke-width": width, "stroke-linecap": "round", ...more };
  return add(svg, "line", { x1, y1, x2, y2, ...style });
}

// Chooses a round distance between grid lines, so that at most 4.5 of them fit into `reach`.
function gridStep(reach) {
  const power = 10 ** Math.floor(Math.log10(reach / 2));
  return power * [1, 2, 5, 10].find((factor) => reach / (factor * power) <= 4.5);
}

// Clears a stage, and draws a grid for the plane up to `reach` from the origin.
// Returns the function that takes a point of the plane to the stage.
function resetStage(svg, reach) {
  svg.replaceChildren();
  const unit = FILLED / reach;
  const step = gridStep(reach);
  for (let k = -Math.floor(EDGE / unit / step); k * step * unit <= EDGE; k++) {
    const at = k * step * unit;
    const isAxis = k === 0;
    const style = { colour: isAxis ? GREY : PALE_GREY, width: 0.4 };
    addLine(svg, [at, -EDGE], [at, EDGE], style);
    addLine(svg, [-EDGE, at], [EDGE, at], style);
    const labelFits = Math.abs(at) < EDGE - 6;
    if (!isAxis && labelFits) {
      add(svg, "text", { x: at, y: EDGE - 2, "text-anchor": "middle" }, formatNumber(k * step));
    }
  }
  return ([x, y]) => [x * unit, -y * unit];
}

for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => {
    const section = byId(button.dataset.section);
    section.scrollIntoView();
    section.querySelector("h2").focus();
  };
}

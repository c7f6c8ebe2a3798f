const BLUE = "#2166ac", ORANGE = "#d6602a", GREY = "#b4bac1", INK = "#22282e";
const $ = (id) => document.getElementById(id);
const radians = (angle) => (angle * Math.PI) / 180;

// As the text has them: four decimals at most, and 0 for what is only rounding beside `scale`.
function figure(value, scale = 0, decimals = 4) {
  const size = Math.abs(value);
  if (size <= 1e-12 * scale || !size) return "0";
  if (size < 1e-3 || size >= 1e9) return Number(value.toPrecision(4)).toExponential();
  return String(Number(value.toFixed(decimals)));
}
const degrees = (angle) => `${Number(angle.toFixed(2))}°`;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function line(svg, [x1, y1], [x2, y2], stroke, width, more = {}) {
  return add(svg, "line", { x1, y1, x2, y2, stroke, "stroke-width": width, "stroke-linecap": "round", ...more });
}

// Clears a square stage and rules it. Returns the way from the plane to the stage.
function ruled(svg, reach) {
  svg.replaceChildren();
  const unit = 88 / reach, power = 10 ** Math.floor(Math.log10(reach / 2));
  const step = power * [1, 2, 5, 10].find((times) => reach / (times * power) <= 4.5);
  for (let k = -Math.floor(100 / unit / step); k * step * unit <= 100; k++) {
    const at = k * step * unit, colour = k ? "#e9ecef" : GREY;
    line(svg, [at, -100], [at, 100], colour, 0.4);
    line(svg, [-100, at], [100, at], colour, 0.4);
    if (k && Math.abs(at) < 94) add(svg, "text", { x: at, y: 98, "text-anchor": "middle" }, figure(k * step));
  }
  return ([x, y]) => [x * unit, -y * unit];
}

for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => {
    $(button.dataset.section).scrollIntoView();
    $(button.dataset.section).querySelector("h2").focus();
  };
}

const layers = DATA.layers, [planes, rows, columns] = layers.shape, area = rows * columns;

function unpack({ bytes, scales, data }) {
  const text = atob(data), raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  const all = new { 1: Uint8Array, 2: Int16Array, 8: Float64Array }[bytes](raw.buffer), width = all.length / scales.length;
  return scales.map((scale, k) => new Float64Array(all.subarray(k * width, (k + 1) * width)).map((x) => x * scale));
}
const [original, left, right] = [layers.original, layers.left, layers.right].map(unpack);
const blank = () => original.map(() => new Float64Array(area));
const sum = blank(), scratch = blank(), zeros = new Float64Array(Math.max(rows, columns));
let added = 0;

// Adds the layers from `first` up to `last`, four in each sweep over the entries.
function addLayers(target, first, last, sign) {
  target.forEach((plane, p) => {
    for (let k = first; k < last; k += 4) {
      const four = (vectors) => [0, 1, 2, 3].map((i) => (k + i < last ? vectors[p * layers.rank + k + i] : zeros));
      const [u0, u1, u2, u3] = four(left), [v0, v1, v2, v3] = four(right);
      for (let y = 0, i = 0; y < rows; y++) {
        const a = sign * u0[y], b = sign * u1[y], c = sign * u2[y], d = sign * u3[y];
        for (let x = 0; x < columns; x++, i++) plane[i] += a * v0[x] + b * v1[x] + c * v2[x] + d * v3[x];
      }
    }
  });
}

const tint = (share) => (share > 0 ? [33, 102, 172] : [214, 96, 42]).map((full) => 255 + (full - 255) * Math.min(Math.abs(share), 1));

function paint(id, values, peak, signed) {
  if (layers.numbered) {
    $(id).removeAttribute("role");
    $(id).replaceChildren();
    const grid = add($(id), "div", { class: "heat", style: `--columns: ${columns}` });
    for (const value of values[0]) add(grid, "span", { style: `background: rgb(${tint((0.6 * value) / peak)})` }, figure(Math.abs(value) < 1e-4 * peak ? 0 : value, 0, peak < 1 ? 4 : 2));
    return;
  }
  const canvas = $(id).firstChild ?? add($(id), "canvas", { width: columns, height: rows });
  if (Math.max(rows, columns) < 300) canvas.style.imageRendering = "pixelated";
  if (!layers.picture) canvas.style.cssText += "object-fit: fill; aspect-ratio: 3 / 2";
  const image = new ImageData(columns, rows), out = image.data.fill(255);
  const gain = (signed ? 128 : 255) / peak, base = signed ? 128 : 0;
  for (let c = 0; c < 3 && layers.picture; c++) {
    const plane = values[c % planes];
    for (let i = 0; i < area; i++) out[4 * i + c] = base + gain * plane[i];
  }
  for (let i = 0; i < area && !layers.picture; i++) out.set(tint(values[0][i] / peak), 4 * i);
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function draw() {
  const rank = Number($("rank").value);
  addLayers(sum, Math.min(added, rank), Math.max(added, rank), Math.sign(rank - added));
  added = rank;
  paint("sum", sum, layers.peak, false);
  scratch.forEach((plane, p) => {
    const whole = original[p], part = sum[p];
    for (let i = 0; i < area; i++) plane[i] = whole[i] - part[i];
  });
  paint("rest", scratch, layers.peak / (layers.picture ? 2 : 1), true);
  scratch.forEach((plane) => plane.fill(0));
  addLayers(scratch, Math.max(rank - 1, 0), rank, 1);
  const top = (vectors, p) => Math.max(...vectors[p * layers.rank + rank - 1].map(Math.abs));
  const reach = rank && layers.picture ? Math.max(...scratch.map((_, p) => top(left, p) * top(right, p))) : 0;
  paint("newest", scratch, reach || layers.peak, true);
  $("sum").dataset.rank = rank;
}

const least = layers.values.at(-1) / 2;
const height = (value) => (layers.rank > 20 ? Math.log(value / least) / Math.log(layers.values[0] / least) : value / (layers.values[0] || 1));
const width = 600 / Math.max(layers.rank, 8);
const bars = layers.values.map((value, k) => {
  const bar = add($("strengths"), "rect", { x: k * width, y: 80 - 80 * height(value), width: 0.85 * width, height: 80 * height(value) });
  add(bar, "title", {}, figure(value));
  return bar;
});

let frame = 0;
$("rank").oninput = () => {
  const rank = Number($("rank").value), count = (n) => n.toLocaleString("en");
  $("rank-value").textContent = rank ? `${rank}, the latest of strength ${figure(layers.values[rank - 1])}` : "none";
  $("error").textContent = figure(layers.errors[rank], 0, layers.errors[rank] > 1000 ? 0 : 4);
  $("energy").textContent = `${(100 * layers.energies[rank]).toFixed(2)}%`;
  $("stored").textContent = `${count(rank * layers.each)} of ${count(layers.whole)}`;
  bars.forEach((bar, k) => bar.setAttribute("fill", k < rank ? BLUE : GREY));
  // However fast the slider moves, only its latest place is drawn.
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
};
paint("original", original, layers.peak, false);
$("rank").oninput();

// A matrix or picture as a sum of layers. A plane is one channel's entries, row by row.
const layers = DATA.layers;
const [planeCount, rows, columns] = layers.shape;
const area = rows * columns;

const ARRAY_BY_BYTES = { 1: Uint8Array, 2: Int16Array, 8: Float64Array };
const BLUE_RGB = [33, 102, 172];
const ORANGE_RGB = [214, 96, 42];
const MIN_SMOOTH_SIDE = 300; // a smaller canvas shows its entries as sharp squares
const CHART = { width: 600, height: 80, minSlots: 8 }; // of the strengths

// Decodes the rows that layers.py packed.
function unpack({ bytes, scales, data }) {
  const text = atob(data);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  const numbers = new ARRAY_BY_BYTES[bytes](raw.buffer);
  const width = numbers.length / scales.length;
  return scales.map((scale, k) => {
    const row = new Float64Array(numbers.subarray(k * width, (k + 1) * width));
    return row.map((entry) => entry * scale);
  });
}

const original = unpack(layers.original);
const leftVectors = unpack(layers.left); // times their strengths
const rightVectors = unpack(layers.right);
const vectorOf = (vectors, channel, layer) => vectors[channel * layers.rank + layer];

const blankPlanes = () => original.map(() => new Float64Array(area));
const sum = blankPlanes();
const scratch = blankPlanes();
const zeros = new Float64Array(Math.max(rows, columns));
let layersInSum = 0;
let pendingFrame = 0;

// A channel's vectors for the four layers from `first` on, with zeros for those from `stop` on.
function fourVectors(vectors, channel, first, stop) {
  const four = [first, first + 1, first + 2, first + 3];
  return four.map((layer) => (layer < stop ? vectorOf(vectors, channel, layer) : zeros));
}

// Adds `sign` times the layers from `start` up to `stop`, four in each sweep over the entries.
function addLayers(planes, start, stop, sign) {
  planes.forEach((plane, channel) => {
    for (let first = start; first < stop; first += 4) {
      const [u0, u1, u2, u3] = fourVectors(leftVectors, channel, first, stop);
      const [v0, v1, v2, v3] = fourVectors(rightVectors, channel, first, stop);
      for (let y = 0, i = 0; y < rows; y++) {
        const a = sign * u0[y];
        const b = sign * u1[y];
        const c = sign * u2[y];
        const d = sign * u3[y];
        for (let x = 0; x < columns; x++, i++) {
          plane[i] += a * v0[x] + b * v1[x] + c * v2[x] + d * v3[x];
        }
      }
    }
  });
}

// The colour for a number from -1 to 1: from orange, through white, to blue.
function tint(share) {
  const depth = Math.min(Math.abs(share), 1);
  return (share > 0 ? BLUE_RGB : ORANGE_RGB).map((full) => 255 + (full - 255) * depth);
}

// Writes a small matrix out, on tints that are light enough to read on.
function paintNumbers(panel, entries, peak) {
  panel.removeAttribute("role"); // it is text, and no image
  panel.replaceChildren();
  const grid = add(panel, "div", { class: "heat", style: `--columns: ${columns}` });
  const decimals = peak < 1 ? 4 : 2;
  for (const entry of entries) {
    const negligible = Math.abs(entry) < 1e-4 * peak;
    const style = `background: rgb(${tint((0.6 * entry) / peak)})`;
    add(grid, "span", { style }, formatNumber(negligible ? 0 : entry, { decimals }));
  }
}

function canvasIn(panel) {
  if (panel.firstChild) return panel.firstChild;
  const canvas = add(panel, "canvas", { width: columns, height: rows });
  if (Math.max(rows, columns) < MIN_SMOOTH_SIDE) canvas.style.imageRendering = "pixelated";
  // A matrix may be far from square, and has no proportions to keep.
  if (!layers.picture) canvas.style.cssText += "object-fit: fill; aspect-ratio: 3 / 2";
  return canvas;
}

// Fills RGBA pixels from a picture's planes. Zero is black, or mid-grey if they are `signed`.
function fillWithPicture(pixels, planes, peak, signed) {
  const zero = signed ? 128 : 0;
  const gain = (signed ? 128 : 255) / peak;
  for (let colour = 0; colour < 3; colour++) {
    const plane = planes[colour % planeCount]; // a grey picture has only one
    for (let i = 0; i < area; i++) pixels[4 * i + colour] = zero + gain * plane[i];
  }
}

// Shows planes in a panel, with `peak` at full strength.
function paint(id, planes, { peak, signed = false }) {
  if (layers.writtenOut) {
    paintNumbers(byId(id), planes[0], peak);
    return;
  }
  const image = new ImageData(columns, rows);
  const pixels = image.data.fill(255);
  if (layers.picture) {
    fillWithPicture(pixels, planes, peak, signed);
  } else {
    for (let i = 0; i < area; i++) pixels.set(tint(planes[0][i] / peak), 4 * i);
  }
  canvasIn(byId(id)).getContext("2d").putImageData(image, 0, 0);
}

// Brings the sum to this rank, by adding or removing only the layers in between.
function paintSum(rank) {
  const sign = Math.sign(rank - layersInSum);
  addLayers(sum, Math.min(layersInSum, rank), Math.max(layersInSum, rank), sign);
  layersInSum = rank;
  paint("sum", sum, { peak: layers.peak });
}

function paintRest() {
  scratch.forEach((plane, channel) => {
    const whole = original[channel];
    const part = sum[channel];
    for (let i = 0; i < area; i++) plane[i] = whole[i] - part[i];
  });
  // Half the peak on each side of mid-grey gives a picture the contrast of its original.
  paint("rest", scratch, { peak: layers.picture ? layers.peak / 2 : layers.peak, signed: true });
}

const largestSize = (vector) => Math.max(...vector.map(Math.abs));

// The size of a layer's largest entry, in any channel.
function peakOfLayer(layer) {
  const peaks = original.map(
    (_, channel) =>
      largestSize(vectorOf(leftVectors, channel, layer)) *
      largestSize(vectorOf(rightVectors, channel, layer)),
  );
  return Math.max(...peaks);
}

// A picture's late layers are too faint to see, so each is shown at its own scale.
function paintNewest(rank) {
  for (const plane of scratch) plane.fill(0);
  addLayers(scratch, Math.max(rank - 1, 0), rank, 1);
  const ownPeak = layers.picture && rank > 0 ? peakOfLayer(rank - 1) : 0;
  paint("newest", scratch, { peak: ownPeak || layers.peak, signed: true });
}

function paintPanels() {
  const rank = sliderValue("rank");
  paintSum(rank);
  paintRest();
  paintNewest(rank);
  byId("sum").dataset.rank = rank; // says which rank has been painted
}

// A bar's height, as a share of the first one's.
function barShare(strength) {
  const largest = layers.strengths[0];
  if (!layers.logarithmic) return strength / (largest || 1);
  const floor = layers.strengths.at(-1) / 2;
  return Math.log(strength / floor) / Math.log(largest / floor);
}

function addBar(strength, layer) {
  const slot = CHART.width / Math.max(layers.rank, CHART.minSlots);
  const height = CHART.height * barShare(strength);
  const box = { x: layer * slot, y: CHART.height - height, width: 0.85 * slot, height };
  const bar = add(byId("strengths"), "rect", box);
  add(bar, "title", {}, formatNumber(strength));
  return bar;
}

function writeReadings(rank) {
  const error = layers.errors[rank];
  const stored = (rank * layers.numbersPerLayer).toLocaleString("en");
  byId("rank-value").textContent = rank
    ? `${rank}, the latest of strength ${formatNumber(layers.strengths[rank - 1])}`
    : "none";
  byId("error").textContent = formatNumber(error, { decimals: error > 1000 ? 0 : 4 });
  byId("energy").textContent = `${(100 * layers.energies[rank]).toFixed(2)}%`;
  byId("stored").textContent = `${stored} of ${layers.numbersInWhole.toLocaleString("en")}`;
}

const bars = layers.strengths.map(addBar);

function update() {
  const rank = sliderValue("rank");
  writeReadings(rank);
  bars.forEach((bar, layer) => bar.setAttribute("fill", layer < rank ? BLUE : GREY));
  // However fast the slider moves, only its latest place is painted.
  cancelAnimationFrame(pendingFrame);
  pendingFrame = requestAnimationFrame(paintPanels);
}

byId("rank").oninput = update;
paint("original", original, { peak: layers.peak });
update();

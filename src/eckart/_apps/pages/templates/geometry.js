// A 2 x 2 matrix as three moves of the plane. A matrix is the list of its entries, row by row.
const MOVE_COUNT = 3;
const MAX_ENTRY = 1e20;
const FIRST_REACH = 1.6; // of the view, around the unit circle
const FRAME_MILLISECONDS = 20;
const TIME_PER_FRAME = 0.012; // in moves
const TIME_PER_KEY = 0.05;

const inputs = [...document.querySelectorAll(".entries input")];
let matrix = DATA.geometry;
let timer = null; // while the moves play

function rotation(angle) {
  const [cos, sin] = direction(angle);
  return [cos, -sin, sin, cos];
}

const apply = ([a, b, c, d], [x, y]) => [a * x + b * y, c * x + d * y];

function multiply([a, b, c, d], [e, f, g, h]) {
  return [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h];
}

// Rounded, so that noise cannot tip an angle over the end of a range.
const roundedAngle = (vector) => Number(angleOf(vector).toFixed(10));

// Finds the same moves as geometry.py. Entries can be edited, so the page needs the closed form:
// A is a multiple of a rotation plus a multiple of a reflection.
function movesOf([a, b, c, d]) {
  const rotating = [a + d, c - b];
  const reflecting = [a - d, c + b];
  const rotatingSize = Math.hypot(...rotating) / 2;
  const reflectingSize = Math.hypot(...reflecting) / 2;
  const wide = rotatingSize + reflectingSize;
  const difference = rotatingSize - reflectingSize;
  const narrow = Math.abs(difference) > ROUNDING * wide ? difference : 0;

  // The first angle is in [-90, 90), and the second in (-180, 180].
  const tied = 2 * Math.min(rotatingSize, reflectingSize) <= ROUNDING * wide;
  const halfDifference = (roundedAngle(rotating) - roundedAngle(reflecting)) / 2;
  const firstAngle = tied ? 0 : ((halfDifference + 270) % 180) - 90;
  const rightVector = direction(-firstAngle);
  const secondAngle = 180 - ((180 - roundedAngle(apply([a, b, c, d], rightVector))) % 360);
  return { firstAngle, wide, narrow, secondAngle };
}

// How much of a move, counted from 0, is done at a time from 0 to 3.
const shareDone = (move, time) => Math.min(Math.max(time - move, 0), 1);

function matrixAt({ firstAngle, wide, narrow, secondAngle }, time) {
  const first = rotation(shareDone(0, time) * firstAngle);
  const stretched = shareDone(1, time);
  const stretch = [1 + stretched * (wide - 1), 0, 0, 1 + stretched * (narrow - 1)];
  const second = rotation(shareDone(2, time) * secondAngle);
  return multiply(second, multiply(stretch, first));
}

function drawArrow(svg, [x, y], colour) {
  addLine(svg, [0, 0], [x, y], { colour, width: 1.3 });
  const hasRoomForHead = Math.hypot(x, y) > 5;
  if (hasRoomForHead) {
    const transform = `translate(${x} ${y}) rotate(${angleOf([x, y])})`;
    add(svg, "path", { d: "M1 0L-5 2.6V-2.6z", fill: colour, transform });
  }
}

function drawDot(svg, [cx, cy], label) {
  add(svg, "circle", { cx, cy, r: 3.6, fill: "#fff", stroke: INK, "stroke-width": 0.6 });
  add(svg, "text", { x: cx, y: cy + 2, "text-anchor": "middle" }, label);
}

function drawPlane(moves, time) {
  // The view widens with the stretch, so that the circle is not a speck at the start.
  const lastReach = Math.max(moves.wide, 1e-9); // a matrix of zeros needs a view too
  const reach = FIRST_REACH + shareDone(1, time) * (lastReach - FIRST_REACH);
  const svg = byId("plane");
  const toStage = resetStage(svg, reach);
  const soFar = matrixAt(moves, time);
  const moved = (angle) => toStage(apply(soFar, direction(angle)));

  const [unit] = toStage([1, 0]);
  const dashed = { fill: "none", stroke: GREY, "stroke-width": 0.5, "stroke-dasharray": 1.5 };
  add(svg, "circle", { r: unit, ...dashed });
  for (let angle = 0; angle < 360; angle += 3) {
    addLine(svg, moved(angle), moved(angle + 3), { colour: `hsl(${angle} 80% 50%)`, width: 2.6 });
  }
  drawArrow(svg, moved(0 - moves.firstAngle), BLUE);
  drawDot(svg, moved(0), "1");
  drawArrow(svg, moved(90 - moves.firstAngle), ORANGE);
  drawDot(svg, moved(90), "2");
}

// Writes the list of moves, and marks the one that is under way.
function writeMoves({ firstAngle, wide, narrow, secondAngle }, time) {
  const reflection = narrow < 0 ? ", and reflect" : "";
  const captions = [
    `Rotate by ${formatAngle(firstAngle)}`,
    `Scale by ${formatNumber(wide)} and ${formatNumber(Math.abs(narrow))}${reflection}`,
    `Rotate by ${formatAngle(secondAngle)}`,
  ];
  for (const [move, item] of [...byId("moves").children].entries()) {
    item.textContent = captions[move];
    item.className = Math.ceil(time) === move + 1 ? "now" : "";
  }
}

function outcome({ wide, narrow }) {
  if (!narrow) return `The matrix is singular: the circle becomes a ${wide ? "line" : "point"}.`;
  const turnedOver = narrow < 0 ? ", and the plane is turned over" : "";
  return `Areas grow by a factor of ${formatNumber(wide * Math.abs(narrow))}${turnedOver}.`;
}

function addMatrix(parent, label, entries, size) {
  const figure = add(parent, "figure");
  add(figure, "figcaption", {}, label);
  const grid = add(figure, "span", { class: "matrix", style: "--columns: 2" });
  // The angles were rounded, so these entries have more noise than usual.
  for (const entry of entries) add(grid, "span", {}, formatNumber(entry, { scale: 100 * size }));
}

function writeFactors(moves) {
  const row = byId("factors");
  row.replaceChildren();
  addMatrix(row, "The matrix", matrixAt(moves, MOVE_COUNT), moves.wide);
  add(row, "span", {}, "=");
  addMatrix(row, "U, last", rotation(moves.secondAngle), 1);
  add(row, "span", {}, "×");
  addMatrix(row, "Σ", [moves.wide, 0, 0, moves.narrow], moves.wide);
  add(row, "span", {}, "×");
  addMatrix(row, "Vᵀ, first", rotation(moves.firstAngle), 1);
}

function update() {
  const time = sliderValue("time");
  const percentKept = sliderValue("narrow");
  const moves = movesOf(matrix);
  moves.narrow *= percentKept / 100;
  byId("narrow-value").textContent = `${percentKept}%`;
  byId("outcome").textContent = outcome(moves);
  drawPlane(moves, time);
  writeMoves(moves, time);
  writeFactors(moves);
}

// Plays on from the slider's time, or from the start if that is at the end.
function play() {
  let time = sliderValue("time") % MOVE_COUNT;
  byId("play").textContent = "Pause";
  byId("time").step = "any"; // or the slider would round each frame's time
  timer = setInterval(() => {
    time += TIME_PER_FRAME;
    byId("time").value = time;
    if (time >= MOVE_COUNT) pause();
    update();
  }, FRAME_MILLISECONDS);
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

// While an entry is half typed, the last valid matrix stays.
function readEntries() {
  if (inputs.every((input) => input.validity.valid)) {
    matrix = inputs.map((input) => input.valueAsNumber);
  }
  update();
}

for (const [i, input] of inputs.entries()) {
  Object.assign(input, { value: matrix[i], required: true, min: -MAX_ENTRY, max: MAX_ENTRY });
  input.oninput = readEntries;
}
byId("narrow").oninput = update;
byId("play").onclick = () => (timer === null ? play() : pause());
byId("time").oninput = () => {
  pause();
  update();
};
byId("time").onfocus = () => {
  byId("time").step = TIME_PER_KEY;
};
update();

const entries = [...document.querySelectorAll(".entries input")];
const rotation = (angle) => {
  const c = Math.cos(radians(angle)), s = Math.sin(radians(angle));
  return [c, -s, s, c];
};
const apply = (M, [x, y]) => [M[0] * x + M[1] * y, M[2] * x + M[3] * y];
const times = (A, B) => [0, 1, 2, 3].map((i) => A[i & 2] * B[i & 1] + A[(i & 2) + 1] * B[(i & 1) + 2]);

// Entries can be edited, so the page needs the closed form: A is a rotation plus a reflection.
function moves([a, b, c, d]) {
  const turning = Math.hypot(a + d, c - b) / 2, mirroring = Math.hypot(a - d, c + b) / 2;
  const wide = turning + mirroring, angle = (y, x) => Number(((Math.atan2(y, x) * 180) / Math.PI).toFixed(10));
  const tied = Math.min(turning, mirroring) <= 0.5e-12 * wide;
  const first = tied ? 0 : (((angle(c - b, a + d) - angle(c + b, a - d)) / 2 + 270) % 180) - 90;
  const [x, y] = apply([a, b, c, d], rotation(first));
  const narrow = Math.abs(turning - mirroring) > 1e-12 * wide ? turning - mirroring : 0;
  return { first, wide, narrow, second: 180 - ((180 - angle(y, x)) % 360) };
}

function at({ first, wide, narrow, second }, time) {
  const [a, b, c] = [0, 1, 2].map((k) => Math.min(Math.max(time - k, 0), 1));
  const stretch = [1 + b * (wide - 1), 0, 0, 1 + b * (narrow - 1)];
  return times(rotation(c * second), times(stretch, rotation(a * first)));
}

function draw(found, time) {
  // The view widens with the stretch, so that the circle is not a speck at the start.
  const svg = $("plane"), M = at(found, time), grown = Math.min(Math.max(time - 1, 0), 1);
  const place = ruled(svg, 1.6 + grown * (Math.max(found.wide, 1e-9) - 1.6));
  const ring = (turn) => place(apply(M, [Math.cos(radians(turn)), Math.sin(radians(turn))]));
  add(svg, "circle", { r: place([1, 0])[0], fill: "none", stroke: GREY, "stroke-width": 0.5, "stroke-dasharray": 1.5 });
  for (let turn = 0; turn < 360; turn += 3) line(svg, ring(turn), ring(turn + 3), `hsl(${turn} 80% 50%)`, 2.6);
  for (const [turn, colour] of [[0, BLUE], [90, ORANGE]]) {
    const [x, y] = ring(turn - found.first), heading = (Math.atan2(y, x) * 180) / Math.PI;
    line(svg, [0, 0], [x, y], colour, 1.3);
    if (Math.hypot(x, y) > 5) add(svg, "path", { d: "M1 0L-5 2.6V-2.6z", fill: colour, transform: `translate(${x} ${y}) rotate(${heading})` });
    const [cx, cy] = ring(turn);
    add(svg, "circle", { cx, cy, r: 3.6, fill: "#fff", stroke: INK, "stroke-width": 0.6 });
    add(svg, "text", { x: cx, y: cy + 2, "text-anchor": "middle" }, turn ? "2" : "1");
  }
}

function describe(found, time) {
  const { first, wide, narrow, second } = found, A = at(found, 3);
  const texts = [
    `Rotate by ${degrees(first)}`,
    `Scale by ${figure(wide)} and ${figure(Math.abs(narrow))}${narrow < 0 ? ", and reflect" : ""}`,
    `Rotate by ${degrees(second)}`,
  ];
  [...$("moves").children].forEach((item, k) => {
    item.textContent = texts[k];
    item.className = Math.ceil(time) === k + 1 ? "now" : "";
  });
  $("outcome").textContent = narrow
    ? `Areas grow by a factor of ${figure(wide * Math.abs(narrow))}${narrow < 0 ? ", and the plane is turned over" : ""}.`
    : `The matrix is singular: the circle becomes a ${wide ? "line" : "point"}.`;
  $("factors").replaceChildren();
  const parts = { "The matrix": A, "U, last": rotation(second), "Σ": [wide, 0, 0, narrow], "Vᵀ, first": rotation(first) };
  Object.entries(parts).forEach(([label, M], k) => {
    if (k) add($("factors"), "span", {}, k > 1 ? "×" : "=");
    const holder = add($("factors"), "figure");
    add(holder, "figcaption", {}, label);
    const grid = add(holder, "span", { class: "matrix", style: "--columns: 2" });
    for (const value of M) add(grid, "span", {}, figure(value, 100 * (k % 2 ? 1 : wide)));
  });
}

let matrix = DATA.geometry, playing = 0;
function update() {
  const found = moves(matrix), time = Number($("time").value);
  found.narrow *= $("narrow").value / 100;
  $("narrow-value").textContent = `${$("narrow").value}%`;
  draw(found, time);
  describe(found, time);
}
function stop() {
  clearInterval(playing);
  [playing, $("play").textContent] = [0, "Play"];
}
entries.forEach((input, i) => {
  Object.assign(input, { value: matrix[i], required: true, min: -1e20, max: 1e20 });
  input.oninput = () => {
    if (entries.every((each) => each.validity.valid)) matrix = entries.map((each) => each.valueAsNumber);
    update();
  };
});
$("narrow").oninput = update;
$("time").oninput = () => (stop(), update());
$("play").onclick = () => {
  if (playing) return stop();
  let time = $("time").value % 3;
  $("play").textContent = "Pause";
  $("time").step = "any";
  playing = setInterval(() => {
    $("time").value = time += 0.012;
    if (time >= 3) stop();
    update();
  }, 20);
};
$("time").onfocus = () => ($("time").step = 0.05);
update();

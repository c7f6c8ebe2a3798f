const { points, best, along, across } = DATA.projection;
const reach = Math.max(...points.map((point) => Math.hypot(...point))) || 1;
const share = (turn) => Math.sin(radians(turn)) ** 2;
const squared = (turn) => across ** 2 + (along ** 2 - across ** 2) * share(turn);

$("turn").oninput = () => {
  const turn = Number($("turn").value), svg = $("cloud"), place = ruled(svg, reach);
  const axis = (angle, length) => [length * Math.cos(radians(angle)), length * Math.sin(radians(angle))];
  line(svg, place(axis(best, -2 * reach)), place(axis(best, 2 * reach)), GREY, 0.7, { "stroke-dasharray": 2 });
  line(svg, place(axis(best + turn, -2 * reach)), place(axis(best + turn, 2 * reach)), BLUE, 1);
  const [c, s] = axis(best + turn, 1), coordinates = points.map(([x, y]) => c * x + s * y), r = points.length > 60 ? 1.1 : 2;
  points.forEach((point, i) => {
    const [from, to] = [place(point), place(axis(best + turn, coordinates[i]))];
    line(svg, from, to, ORANGE, r / 3);
    add(svg, "circle", { cx: to[0], cy: to[1], r: 0.7 * r, fill: BLUE });
    add(svg, "circle", { cx: from[0], cy: from[1], r, fill: INK });
  });
  $("turn-value").textContent = degrees(turn);
  $("squared").textContent = figure(squared(turn));
  $("spread").textContent = figure(Math.sqrt(squared(turn + 90)), 1e4 * along);
  $("coordinates").textContent = coordinates.slice(0, 8).map((x) => figure(x, reach)).join(", ") + (points.length > 8 ? ", …" : "");

  const valley = $("valley"), level = (angle) => 52 - (52 * squared(angle)) / (along ** 2 || 1);
  valley.replaceChildren();
  line(valley, [-90, 52], [90, 52], GREY, 0.4);
  const curve = Array.from({ length: 91 }, (_, k) => `${2 * k - 90},${level(2 * k - 90)}`);
  add(valley, "polyline", { points: curve.join(" "), fill: "none", stroke: ORANGE, "stroke-width": 1 });
  add(valley, "circle", { cx: turn, cy: level(turn), r: 2.5, fill: BLUE });
};
$("turn").oninput();

// The rows as points, and an axis that can be turned away from the best one.
// `along` and `across` are the two singular values.
const { points, bestAngle, along, across } = DATA.projection;
const reach = Math.max(...points.map((point) => Math.hypot(...point))) || 1;

const MAX_LARGE_POINTS = 60;
const MAX_LISTED = 8; // coordinates
const VALLEY_HEIGHT = 52;

// The sum of the squared distances from an axis that is `turn` away from the best.
function squaredError(turn) {
  return across ** 2 + (along ** 2 - across ** 2) * Math.sin(radians(turn)) ** 2;
}

function pointOnAxis(angle, coordinate) {
  const [cos, sin] = direction(angle);
  return [coordinate * cos, coordinate * sin];
}

// Draws both axes, and joins each point to its foot on the turned one.
function drawCloud(angle, coordinates) {
  const svg = byId("cloud");
  const toStage = resetStage(svg, reach);
  const drawAxis = (axisAngle, style) => {
    const start = toStage(pointOnAxis(axisAngle, -2 * reach));
    const end = toStage(pointOnAxis(axisAngle, 2 * reach));
    addLine(svg, start, end, style);
  };
  drawAxis(bestAngle, { colour: GREY, width: 0.7, "stroke-dasharray": 2 });
  drawAxis(angle, { colour: BLUE, width: 1 });

  const radius = points.length > MAX_LARGE_POINTS ? 1.1 : 2;
  for (const [i, point] of points.entries()) {
    const [x, y] = toStage(point);
    const [footX, footY] = toStage(pointOnAxis(angle, coordinates[i]));
    addLine(svg, [x, y], [footX, footY], { colour: ORANGE, width: radius / 3 });
    add(svg, "circle", { cx: footX, cy: footY, r: 0.7 * radius, fill: BLUE });
    add(svg, "circle", { cx: x, cy: y, r: radius, fill: INK });
  }
}

function writeReadings(turn, coordinates) {
  byId("turn-value").textContent = formatAngle(turn);
  byId("squared").textContent = formatNumber(squaredError(turn));
  // The spread along an axis is the distance from the perpendicular one. The root magnifies
  // rounding, hence the larger scale.
  const spread = Math.sqrt(squaredError(turn + 90));
  byId("spread").textContent = formatNumber(spread, { scale: 1e4 * along });
  const listed = coordinates.slice(0, MAX_LISTED).map((x) => formatNumber(x, { scale: reach }));
  if (coordinates.length > MAX_LISTED) listed.push("…");
  byId("coordinates").textContent = listed.join(", ");
}

// Draws the squared error at every turn, with a dot at this one.
function drawValley(turn) {
  const svg = byId("valley");
  const worst = along ** 2 || 1;
  const yAt = (angle) => VALLEY_HEIGHT - (VALLEY_HEIGHT * squaredError(angle)) / worst;
  const curve = [];
  for (let angle = -90; angle <= 90; angle += 2) curve.push(`${angle},${yAt(angle)}`);
  svg.replaceChildren();
  addLine(svg, [-90, VALLEY_HEIGHT], [90, VALLEY_HEIGHT], { colour: GREY, width: 0.4 });
  const style = { fill: "none", stroke: ORANGE, "stroke-width": 1 };
  add(svg, "polyline", { points: curve.join(" "), ...style });
  add(svg, "circle", { cx: turn, cy: yAt(turn), r: 2.5, fill: BLUE });
}

function update() {
  const turn = sliderValue("turn");
  const angle = bestAngle + turn;
  const [cos, sin] = direction(angle);
  const coordinates = points.map(([x, y]) => cos * x + sin * y);
  drawCloud(angle, coordinates);
  writeReadings(turn, coordinates);
  drawValley(turn);
}

byId("turn").oninput = update;
update();

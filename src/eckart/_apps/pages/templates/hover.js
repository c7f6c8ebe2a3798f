// Shows the name of the point that is nearest to the pointer, in the figures of a report.
// The points' titles work without a script. With one, they answer at once, and also to a touch.
const MAX_DISTANCE = 20; // in the figure's own units
const tip = document.getElementById("tip");
let marked = null; // the circle whose name is shown

// Reads a circle's name, and removes its title so that the browser shows no second tip.
function takePoint(circle) {
  const name = circle.textContent;
  circle.replaceChildren();
  return { circle, name, x: circle.cx.baseVal.value, y: circle.cy.baseVal.value };
}

// Returns the point that is nearest to the pointer, or null if none is near.
function nearestPoint(svg, points, event) {
  const toFigure = svg.getScreenCTM().inverse();
  const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(toFigure);
  const distance = (point) => Math.hypot(point.x - pointer.x, point.y - pointer.y);
  const nearest = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  return distance(nearest) <= MAX_DISTANCE ? nearest : null;
}

// Shows the tip above the pointer and to its right, as far as the window allows.
function showTip(point, event) {
  marked = point.circle;
  marked.setAttribute("class", "near");
  tip.textContent = point.name;
  tip.hidden = false;
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${Math.max(Math.min(event.clientX + 12, rightmost), 0)}px`;
  tip.style.top = `${event.clientY - tip.offsetHeight - 8}px`;
}

function hideTip() {
  marked?.removeAttribute("class");
  tip.hidden = true;
}

for (const layer of document.querySelectorAll(".points")) {
  const svg = layer.ownerSVGElement;
  const points = [...layer.children].map(takePoint);
  const follow = (event) => {
    hideTip();
    const point = nearestPoint(svg, points, event);
    if (point) showTip(point, event);
  };
  svg.addEventListener("pointermove", follow);
  svg.addEventListener("pointerdown", follow);
  svg.addEventListener("mouseleave", hideTip);
}
addEventListener("scroll", hideTip);

// The titles work without a script. With one, the nearest point answers at once, also to a touch.
const tip = document.getElementById("tip");
for (const layer of document.querySelectorAll(".points")) {
  const svg = layer.ownerSVGElement;
  const points = [...layer.children].map((circle) => {
    const name = circle.textContent;
    circle.replaceChildren();
    return { circle, name, x: circle.cx.baseVal.value, y: circle.cy.baseVal.value };
  });
  let shown = null;
  const hide = () => {
    shown?.circle.removeAttribute("class");
    tip.hidden = true;
  };
  const show = (event) => {
    hide();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const distance = (point) => Math.hypot(point.x - at.x, point.y - at.y);
    shown = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    if (distance(shown) > 20) return;
    shown.circle.setAttribute("class", "near");
    tip.textContent = shown.name;
    tip.hidden = false;
    const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${Math.max(Math.min(event.clientX + 12, room), 0)}px`;
    tip.style.top = `${event.clientY - tip.offsetHeight - 8}px`;
  };
  svg.addEventListener("pointermove", show);
  svg.addEventListener("pointerdown", show);
  svg.addEventListener("mouseleave", hide);
  addEventListener("scroll", hide);
}

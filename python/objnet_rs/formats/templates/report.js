// A copy's map is a grid of picture points over the unit square of its set's frame.
const photos = [...document.querySelectorAll("#photos svg")];
const NEWTON_STEPS = 12;
const NUDGE = 1e-3;

function toPicture(nodes, u, v) {
  const cell = (t) => Math.min(Math.max(Math.floor(t * (GRID - 1)), 0), GRID - 2);
  const [column, row] = [cell(u), cell(v)];
  const [across, down] = [u * (GRID - 1) - column, v * (GRID - 1) - row];
  const along = (k) => nodes[k] * (1 - across) + nodes[k + 2] * across;
  const first = 2 * (row * GRID + column);
  return [0, 1].map((axis) => along(first + axis) * (1 - down) + along(first + axis + 2 * GRID) * down);
}

function toFrame(nodes, x, y) {
  let [u, v] = [0.5, 0.5];
  for (let step = 0; step < NEWTON_STEPS; step++) {
    const here = toPicture(nodes, u, v);
    const slope = (moved) => moved.map((value, axis) => (value - here[axis]) / NUDGE);
    const [[a, c], [b, d]] = [slope(toPicture(nodes, u + NUDGE, v)), slope(toPicture(nodes, u, v + NUDGE))];
    const [dx, dy] = [x - here[0], y - here[1]];
    u += (d * dx - b * dy) / (a * d - b * c);
    v += (a * dy - c * dx) / (a * d - b * c);
  }
  return [u, v];
}

function spotUnder(event, target) {
  if (target.matches(".tile")) {
    const box = target.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  }
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(target.getScreenCTM().inverse());
  return toFrame(MAPS[target.dataset.set][target.dataset.copy].nodes, point.x, point.y);
}

function mark(event) {
  const target = event.target.closest("[data-copy]");
  const dots = photos.map(() => "");
  document.querySelector(".marked")?.classList.remove("marked");
  if (target) {
    const [u, v] = spotUnder(event, target);
    const copies = MAPS[target.dataset.set];
    for (const copy of copies.filter((other) => other.view === copies[target.dataset.copy].view)) {
      dots[copy.image] += `M${toPicture(copy.nodes, u, v)}h0`;
    }
    const section = document.getElementById(`set${target.dataset.set}`);
    section.classList.add("marked");
    section.style.cssText = `--u: ${100 * u}%; --v: ${100 * v}%`;
  }
  photos.forEach((photo, k) => photo.querySelectorAll(".marks").forEach((path) => path.setAttribute("d", dots[k])));
}

document.addEventListener("pointermove", mark);
document.addEventListener("pointerdown", mark);

// Zooming and panning move a photo's viewBox.
const MAX_ZOOM = 32;

function zoom(photo, event, factor) {
  const [view, whole] = [photo.viewBox.baseVal, photo.querySelector("image").width.baseVal.value];
  const spot = new DOMPoint(event.clientX, event.clientY).matrixTransform(photo.getScreenCTM().inverse());
  const scale = Math.min(Math.max(view.width / factor, whole / MAX_ZOOM), whole) / view.width;
  const [width, height] = [view.width * scale, view.height * scale];
  const isWhole = width >= whole - 0.01;
  const [x, y] = isWhole ? [0, 0] : [spot.x - (spot.x - view.x) * scale, spot.y - (spot.y - view.y) * scale];
  photo.setAttribute("viewBox", [x, y, width, height].join(" "));
}

for (const photo of photos) {
  const whole = photo.viewBox.baseVal.width;
  photo.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(photo, event, Math.exp(-event.deltaY / 300));
  });
  photo.addEventListener("dblclick", (event) => zoom(photo, event, photo.viewBox.baseVal.width < whole ? 0 : 4));
  photo.addEventListener("pointermove", (event) => {
    const view = photo.viewBox.baseVal;
    if (!event.buttons || view.width >= whole) return;
    const scale = photo.getScreenCTM().a;
    view.x -= event.movementX / scale;
    view.y -= event.movementY / scale;
  });
}

document.getElementById("least")?.addEventListener("input", ({ target }) => {
  const counts = {};
  target.nextElementSibling.value = target.value;
  for (const copy of document.querySelectorAll("[data-score]")) {
    const isHidden = copy.classList.toggle("filtered", Number(copy.dataset.score) < Number(target.value));
    if (copy.dataset.cell) counts[copy.dataset.cell] = (counts[copy.dataset.cell] ?? 0) + !isHidden;
  }
  for (const [cell, count] of Object.entries(counts)) document.getElementById(`cell${cell}`).textContent = count;
});

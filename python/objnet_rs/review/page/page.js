// The server holds the result. This draws one photo of it, and asks for edits.
const [canvas, list, pictures, nameBox, status] = ["canvas", "#sets", "#pictures", "#name", "footer"].map((each) =>
  document.querySelector(each),
);
const pen = canvas.getContext("2d");
// Screen pixels: a longer move is a drag, and a smaller copy gets no number.
const MIN_DRAG = 5;
const MIN_NUMBERED = 14;
const ZOOM_STEP = 1.4;

let state = { sets: [], pictures: [] };
let [image, photo, copies] = [0, new Image(), []];
let [chosenSets, chosenCopies] = [new Set(), new Set()];
let view = { x: 0, y: 0, scale: 1 };
let [isAdding, isBusy, isDrawDue, drag] = [false, false, false, null];

function say(text, isError = false) {
  status.textContent = text;
  status.classList.toggle("error", isError);
}

async function ask(path, request) {
  const answer = await fetch(path, request && { method: "POST", body: JSON.stringify(request) });
  const value = await answer.json();
  if (!answer.ok) throw new Error(value.error);
  return value;
}

async function edit(request) {
  if (isBusy) return;
  isBusy = true;
  say("Working…");
  try {
    await refresh(await ask("edit", { ...request, revision: state.revision }));
    say("Saved.");
  } catch (error) {
    await ask("state").then(refresh, () => {});
    say(error instanceof TypeError ? "Not saved: objnet review has stopped." : error.message, true);
  }
  isBusy = false;
}

async function refresh(next) {
  state = next;
  pictures.replaceChildren(...state.pictures.map((each) => new Option(each.name)));
  chosenSets = new Set();
  await show(Math.min(image, state.pictures.length - 1));
}

async function show(number) {
  const address = `photo/${number}`;
  const isNew = photo.getAttribute("src") !== address;
  pictures.selectedIndex = image = number;
  if (isNew) {
    photo = Object.assign(new Image(), { src: address, onload: redraw });
    photo.onerror = () => ask(address).catch((error) => say(error.message, true));
    copies = [];
    fit();
  }
  const found = await ask(`copies/${number}`);
  if (number !== image) return;
  copies = found.map((each) => ({ ...each, outline: new Path2D(each.path) }));
  chosenCopies = new Set();
  listSets();
}

function listSets() {
  const here = Map.groupBy(copies, (each) => each.set);
  const rows = state.sets.map((set, number) => {
    const row = document.createElement("li");
    const counts = state.pictures.length > 1 ? `${here.get(number)?.length ?? 0} / ${set.count}` : set.count;
    for (const text of [number + 1, set.name, counts]) row.appendChild(document.createElement("span")).textContent = text;
    row.style.borderColor = `rgb(${set.colour})`;
    row.classList.toggle("chosen", chosenSets.has(number));
    row.onclick = (event) => chooseSet(number, event.shiftKey);
    return row;
  });
  list.replaceChildren(...rows);
  redraw();
}

function toggled(chosen, member, isAdded) {
  return isAdded ? chosen.symmetricDifference(new Set([member])) : new Set([member]);
}

function chooseSet(number, isAdded) {
  if (!state.sets[number]) return;
  [chosenSets, chosenCopies] = [toggled(chosenSets, number, isAdded), new Set()];
  listSets();
  list.children[number].scrollIntoView({ block: "nearest" });
  if (!isAdded && !copies.some((each) => each.set === number)) show(state.sets[number].first);
}

function chooseCopy(copy, isAdded) {
  if (!copy && isAdded) return;
  chosenCopies = copy ? toggled(chosenCopies, copy, isAdded) : new Set();
  chosenSets = new Set([...chosenCopies].map((each) => each.set));
  listSets();
}

function fit() {
  const [width, height] = state.pictures[image].size;
  const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  view = { scale, x: (canvas.clientWidth - width * scale) / 2, y: (canvas.clientHeight - height * scale) / 2 };
  redraw();
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  view = { scale: view.scale * factor, x: x - (x - view.x) * factor, y: y - (y - view.y) * factor };
  redraw();
}

function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(draw);
}

function draw() {
  isDrawDue = false;
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  pen.setTransform(...[view.scale, 0, 0, view.scale, view.x, view.y].map((each) => each * devicePixelRatio));
  pen.lineJoin = "round";
  if (photo.complete && photo.naturalWidth) pen.drawImage(photo, 0, 0, ...state.pictures[image].size);
  const [[left, top], [right, bottom]] = [inPhoto(0, 0), inPhoto(canvas.clientWidth, canvas.clientHeight)];
  const isSeen = ({ box: [x, y, width, height] }) => x < right && y < bottom && x + width > left && y + height > top;
  copies.filter(isSeen).forEach(drawCopy);
  if (drag?.box) {
    pen.strokeStyle = "#fff";
    pen.lineWidth = 2 / view.scale;
    pen.strokeRect(...drag.box);
  }
}

function drawCopy(copy) {
  const [x, y, width, height] = copy.box;
  const colour = state.sets[copy.set].colour;
  pen.fillStyle = `rgba(${colour}, 0.4)`;
  if (chosenSets.has(copy.set)) pen.fill(copy.outline, "evenodd");
  pen.strokeStyle = chosenCopies.has(copy) ? "#fff" : `rgb(${colour})`;
  pen.lineWidth = (chosenCopies.has(copy) ? 4 : 2) / view.scale;
  pen.stroke(copy.outline);
  if (Math.min(width, height) * view.scale < MIN_NUMBERED) return;
  const [text, side] = [String(copy.set + 1), 12 / view.scale];
  pen.fillStyle = `rgb(${colour})`;
  pen.fillRect(x + (width - side * text.length) / 2, y + (height - side) / 2, side * text.length, side);
  Object.assign(pen, { font: `bold ${side}px sans-serif`, textAlign: "center", textBaseline: "middle", fillStyle: "#000" });
  pen.fillText(text, x + width / 2, y + height / 2);
}

function inPhoto(x, y) {
  return [(x - view.x) / view.scale, (y - view.y) / view.scale];
}

function setAdding(value) {
  isAdding = canvas.classList.toggle("adding", value);
  document.querySelector("[aria-pressed]").ariaPressed = value;
}

function add(area) {
  setAdding(false);
  edit({ edit: "add", image, area, set: chosenSets.size === 1 ? [...chosenSets][0] : null });
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.offsetX, y: event.offsetY, view, hasMoved: false };
};

canvas.onpointermove = ({ offsetX, offsetY }) => {
  if (!drag) return;
  drag.hasMoved ||= Math.hypot(offsetX - drag.x, offsetY - drag.y) >= MIN_DRAG;
  if (!drag.hasMoved) return;
  if (isAdding) {
    const [[x, y], [u, v]] = [inPhoto(drag.x, drag.y), inPhoto(offsetX, offsetY)];
    drag.box = [Math.min(x, u), Math.min(y, v), Math.abs(u - x), Math.abs(v - y)];
  } else {
    view = { ...view, x: drag.view.x + offsetX - drag.x, y: drag.view.y + offsetY - drag.y };
  }
  redraw();
};

canvas.onpointerup = (event) => {
  const [ended, [x, y]] = [drag, inPhoto(event.offsetX, event.offsetY)];
  drag = null;
  if (isAdding) return add(ended?.box ?? [x - 0.5, y - 0.5]);
  if (ended?.hasMoved) return;
  pen.resetTransform();
  chooseCopy(copies.find((each) => pen.isPointInPath(each.outline, x, y)), event.shiftKey);
};

canvas.onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
};

function startNaming() {
  if (chosenSets.size !== 1) return say("Choose one set first.", true);
  Object.assign(nameBox, { hidden: false, value: state.sets[[...chosenSets][0]].name }).select();
  nameBox.focus();
}

nameBox.onblur = () => (nameBox.hidden = true);
nameBox.onkeydown = (event) => {
  event.stopPropagation();
  if (event.isComposing) return;
  if (event.key === "Enter") edit({ edit: "rename", set: [...chosenSets][0], name: nameBox.value });
  if (event.key === "Enter" || event.key === "Escape") nameBox.blur();
};

function chosenBySet() {
  return [...Map.groupBy(chosenCopies, (each) => each.set)].map(([set, own]) => [set, own.map((each) => each.copy)]);
}

function nextCopy(step, isAdded) {
  const last = copies.indexOf([...chosenCopies].at(-1));
  chooseCopy(copies.at((last + step) % copies.length), isAdded);
}

function removeCopies() {
  if (!chosenCopies.size) return say("Choose copies first.", true);
  edit({ edit: "remove", sets: chosenBySet() });
}

const KEYS = {
  ArrowLeft: () => show(Math.max(image - 1, 0)),
  ArrowRight: () => show(Math.min(image + 1, state.pictures.length - 1)),
  ArrowUp: (isAdded) => chooseSet(([...chosenSets].at(-1) ?? 1) - 1, isAdded),
  ArrowDown: (isAdded) => chooseSet(([...chosenSets].at(-1) ?? -1) + 1, isAdded),
  ",": () => nextCopy(-1, false),
  ".": () => nextCopy(1, false),
  "<": () => nextCopy(-1, true),
  ">": () => nextCopy(1, true),
  n: startNaming,
  m: () => (chosenSets.size > 1 ? edit({ edit: "merge", sets: [...chosenSets] }) : say("Choose two sets first.", true)),
  s: () => {
    const [first, ...others] = chosenBySet();
    if (!first || others.length) return say("Choose copies of one set first.", true);
    edit({ edit: "split", set: first[0], copies: first[1] });
  },
  Delete: removeCopies,
  Backspace: removeCopies,
  x: () => {
    if (!chosenSets.size) return say("Choose a set first.", true);
    edit({ edit: "remove", sets: [...chosenSets].map((set) => [set, null]) });
  },
  a: () => setAdding(!isAdding),
  u: () => (state.can_undo ? edit({ edit: "undo" }) : say("There is nothing to undo.", true)),
  Escape: () => {
    setAdding(false);
    chooseCopy(null, false);
  },
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: fit,
};

document.onkeydown = (event) => {
  const hasCommand = event.ctrlKey || event.metaKey;
  const action = hasCommand ? event.key === "z" && KEYS.u : KEYS[event.key];
  if (!action || event.altKey) return;
  event.preventDefault();
  action(event.shiftKey);
};
for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => KEYS[button.dataset.key](false);
pictures.onchange = () => show(pictures.selectedIndex);
window.onresize = fit;
ask("state").then(refresh, (error) => say(error.message, true));

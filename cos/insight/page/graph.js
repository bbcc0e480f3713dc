// The lineage graph. Only what is open is drawn, so a large corpus opens as quickly as a small one.

const MOST_ARROWS = 600;
// Pairs of boxes with arrows between them. Each more makes the layout slower and wider.
const MOST_PAIRS = 60;
const MOST_CHOSEN_OPENED = 4;
const MOST_RULES_OPEN = 80; // A corpus starts open as far as it stays legible.
const MOST_FILES_OPEN = 60;
const LEGIBLE_ZOOM = 0.7;
const CLOSE_UP_ZOOM = 0.85;
const LEAST_CLOSE_UP_ZOOM = 0.45;
const PAN_KEYS = {
  ArrowLeft: { x: 60, y: 0 },
  ArrowRight: { x: -60, y: 0 },
  ArrowUp: { x: 0, y: 60 },
  ArrowDown: { x: 0, y: -60 },
};
const ZOOM_KEYS = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 };

const canvas = document.getElementById("graph");
const leftOut = document.getElementById("left-out");
const cy = cytoscape({
  container: canvas,
  style: graphStyle(),
  autoungrabify: true,
  autounselectify: true,
  boxSelectionEnabled: false,
  minZoom: 0.05,
  maxZoom: 1.5,
});
let lit = null; // The set of rules that stand out; null while nothing is dimmed.
let chosen = []; // The rules that have an outline.

// Closes what was opened by hand, and opens the way to the chosen rules.
function light(rulesToLight, rulesChosen) {
  lit = rulesToLight && new Set(rulesToLight);
  chosen = rulesChosen;
  for (const file of files) file.open = rules.length <= MOST_RULES_OPEN;
  for (const domain of domains.values()) domain.open = files.length <= MOST_FILES_OPEN;
  const opened = chosen.slice(0, MOST_CHOSEN_OPENED);
  for (const group of opened.flatMap(groupsAround)) group.open = true;
  draw(opened.map((rule) => rule.owner));
}

// Shows the whole graph, or only the parts in `focus` if the whole would be too small to read.
function draw(focus) {
  const all = visibleArrows();
  const arrows = weightiest(all, focus);
  leftOut.hidden = arrows.length === all.length;
  leftOut.textContent = `${arrows.length} of ${count(all.length, "arrow")}; open a box for its own`;
  layOut(arrows, canvas.clientWidth / Math.max(canvas.clientHeight, 1));
  cy.batch(() => {
    cy.elements().remove();
    cy.add([...visibleParts(root).map(nodeOf), ...arrows.map(edgeOf)]);
  });
  cy.fit(cy.elements(), 24);
  if (cy.zoom() < LEGIBLE_ZOOM) closeIn(nodesOf(focus));
}

function closeIn(nodes) {
  if (nodes.empty()) return;
  cy.fit(nodes, 40);
  if (cy.zoom() >= LEAST_CLOSE_UP_ZOOM) {
    cy.zoom(Math.min(cy.zoom(), CLOSE_UP_ZOOM));
    cy.center(nodes);
    return;
  }
  // Even these are too large to read, so only their first chosen rule, or their start, is shown.
  const inside = nodes[0].scratch("part").parts ?? [];
  const first = nodesOf(inside.filter((part) => chosen.includes(part))).first();
  cy.zoom(CLOSE_UP_ZOOM);
  if (first.nonempty()) {
    cy.center(first);
  } else {
    cy.center(nodes[0]);
    cy.panBy({ x: 0, y: 40 - nodes[0].renderedBoundingBox().y1 });
  }
}

function nodesOf(parts) {
  return cy.nodes().filter((node) => parts.includes(node.scratch("part")));
}

function visibleParts(group) {
  if (!group.open) return [];
  return group.parts.flatMap((part) => [part, ...visibleParts(part)]);
}

// A rule, or else the outermost closed box around it.
function standIn(rule) {
  return groupsAround(rule).findLast((group) => !group.open) ?? rule;
}

// One arrow stands for all the edges of a kind between two visible parts.
// While some rules are lit, the dependencies of the others would only push them apart.
function visibleArrows() {
  const arrows = new Map();
  const add = (source, target, kind) => {
    const from = standIn(source);
    const to = standIn(target);
    if (from === to) return;
    const key = `${from.key} ${to.key} ${kind}`;
    if (!arrows.has(key)) arrows.set(key, { from, to, kind, number: 0, lit: false });
    const arrow = arrows.get(key);
    arrow.number += 1;
    if (lit?.has(source) && lit.has(target)) arrow.lit = true;
  };
  for (const { source, target, kind } of suggestions) {
    if (target) add(source, target, kind);
  }
  for (const rule of rules) {
    for (const needed of rule.requires) {
      if (!lit || (lit.has(rule) && lit.has(needed))) add(rule, needed, "requires");
    }
  }
  return [...arrows.values()];
}

// As many arrows as stay legible: suggestions, then those of the parts in focus, then the thickest.
function weightiest(arrows, focus) {
  const isSuggestion = (arrow) => arrow.kind !== "requires";
  const isInside = (part) => [part, ...groupsAround(part)].some((one) => focus.includes(one));
  const inFocus = new Set(arrows.filter((arrow) => isInside(arrow.from) || isInside(arrow.to)));
  const ranked = arrows.toSorted(
    (one, other) =>
      isSuggestion(other) - isSuggestion(one) ||
      inFocus.has(other) - inFocus.has(one) ||
      other.number - one.number,
  );
  const pairs = new Set();
  const kept = [];
  for (const arrow of ranked) {
    const from = boxOf(arrow.from);
    const to = boxOf(arrow.to);
    const pair = `${from.key} ${to.key}`;
    if (from !== to && pairs.size < MOST_PAIRS) pairs.add(pair);
    if (from === to || pairs.has(pair)) kept.push(arrow);
  }
  return kept.slice(0, MOST_ARROWS);
}

function nodeOf(part) {
  const { width, height } = part;
  const fields = { id: part.key, width, height, labelWidth: width - 14, label: part.label };
  const classes = [];
  if (part.kind === "rule") {
    classes.push(part.state, ...part.tags);
    if (lit && !lit.has(part)) classes.push("dim");
    if (chosen.includes(part)) classes.push("chosen");
  } else if (part.open) {
    classes.push("open");
    if (part.owner !== root) classes.push("inner");
  } else {
    const litInside = part.rules.filter((rule) => lit?.has(rule)).length;
    classes.push("closed");
    if (lit && !litInside) classes.push("dim");
    fields.label = closedLabel(part, litInside);
    fields.stops = gradientStops(part.rules);
  }
  return { data: fields, classes, position: centreOf(part), scratch: { part } };
}

function closedLabel(group, litInside) {
  let name = group.label;
  if (name.length > LONGEST_NAME) name = `${name.slice(0, LONGEST_NAME - 1)}…`;
  const total = count(group.rules.length, "rule");
  return litInside ? `${name}\n${litInside} of ${total}` : `${name}\n${total}`;
}

// Where the used, the loaded and the never loaded share of a closed box each start and end.
function gradientStops(rulesInside) {
  const percent = (state) => {
    const inState = rulesInside.filter((rule) => rule.state === state);
    return (100 * inState.length) / rulesInside.length;
  };
  const used = percent("used");
  const loaded = used + percent("loaded");
  return [0, used, used, loaded, loaded, 100].map((stop) => `${stop.toFixed(1)}%`).join(" ");
}

function edgeOf(arrow) {
  const classes = [arrow.kind];
  if (lit) classes.push(arrow.lit ? "lit" : "dim");
  const fields = {
    source: arrow.from.key,
    target: arrow.to.key,
    width: Math.min(1.2 + Math.log10(arrow.number), 3),
    start: offsetFromCentre(arrow.from, arrow.route[0]),
    end: offsetFromCentre(arrow.to, arrow.route.at(-1)),
    ...bendsOf(arrow.route),
  };
  return { data: fields, classes };
}

function offsetFromCentre(part, point) {
  const centre = centreOf(part);
  return `${(point.x - centre.x).toFixed(1)}px ${(point.y - centre.y).toFixed(1)}px`;
}

// Cytoscape wants each bend as a share of the straight way from start to end, and a distance
// to the side of that.
function bendsOf(route) {
  const start = route[0];
  const way = { x: route.at(-1).x - start.x, y: route.at(-1).y - start.y };
  const length = Math.hypot(way.x, way.y);
  const along = [];
  const aside = [];
  for (const bend of route.slice(1, -1)) {
    const x = bend.x - start.x;
    const y = bend.y - start.y;
    along.push((x * way.x + y * way.y) / length ** 2);
    aside.push((y * way.x - x * way.y) / length);
  }
  return { along, aside };
}

canvas.addEventListener("keydown", (event) => {
  if (event.key in PAN_KEYS) cy.panBy(PAN_KEYS[event.key]);
  if (event.key in ZOOM_KEYS) {
    const middle = { x: cy.width() / 2, y: cy.height() / 2 };
    cy.zoom({ level: cy.zoom() * ZOOM_KEYS[event.key], renderedPosition: middle });
  }
});

// A label may be cut short, so the tooltip gives it whole.
cy.on("mouseover", "node", (event) => {
  canvas.title = event.target.scratch("part").label;
});

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(graphStyle()));

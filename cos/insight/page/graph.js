// The lineage graph. Only what is open is drawn, so a large corpus opens as quickly as a small one.

const MOST_ARROWS = 600;
// Pairs of boxes with arrows between them. Each more makes the layout slower and wider.
const MOST_PAIRS = 60;
const MOST_CHOSEN_OPENED = 4;
const MOST_RULES_OPEN = 80; // A corpus starts open as far as it stays legible.
const MOST_FILES_OPEN = 60;
const LEGIBLE_ZOOM = 0.85; // At this, a label is 11 pixels high.
const MARGIN = 12;
const PAN_KEYS = {
  ArrowLeft: { x: 60, y: 0 },
  ArrowRight: { x: -60, y: 0 },
  ArrowUp: { x: 0, y: 60 },
  ArrowDown: { x: 0, y: -60 },
};
const ZOOM_KEYS = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 };

const canvas = byId("graph");
const leftOut = byId("left-out");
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
let used = null; // While a session is lit, the set of rules that it used.
let redraw = drawOverview;

// Closes what was opened by hand, and opens the way to the chosen rules.
// With `usedRules`, the colours are those of one session.
function light(rulesToLight, rulesChosen, usedRules = null) {
  lit = rulesToLight && new Set(rulesToLight);
  chosen = rulesChosen.filter((rule) => !rule.isGone);
  used = usedRules;
  byId("never").textContent = used ? "not in this session" : data.never;
  const opened = chosen.slice(0, MOST_CHOSEN_OPENED);
  if (!opened.length) {
    drawOverview();
    return;
  }
  openAll(files.length <= MOST_FILES_OPEN, rules.length <= MOST_RULES_OPEN);
  for (const group of opened.flatMap(groupsAround)) group.open = true;
  draw(opened.map((rule) => rule.owner));
}

function openAll(areDomainsOpen, areFilesOpen) {
  for (const domain of domains.values()) domain.open = areDomainsOpen;
  for (const file of files) file.open = areFilesOpen;
}

// As much detail as can be read at a glance. Arrows need room, so they are the last to go.
function drawOverview() {
  redraw = drawOverview;
  if (!canvas.clientWidth) return; // Another view is shown.
  const tries = [];
  if (rules.length <= MOST_RULES_OPEN) tries.push([true, true, MOST_PAIRS]);
  if (files.length <= MOST_FILES_OPEN) tries.push([true, false, MOST_PAIRS]);
  for (const pairs of [MOST_PAIRS, 12, 4, 0]) tries.push([false, false, pairs]);
  for (const [areDomainsOpen, areFilesOpen, pairs] of tries) {
    openAll(areDomainsOpen, areFilesOpen);
    paint([], pairs);
    if (cy.zoom() >= LEGIBLE_ZOOM) return;
  }
  closeIn([]);
}

// Shows the whole graph, or only the parts in `focus` if the whole would be too small to read.
function draw(focus) {
  redraw = () => draw(focus);
  if (!canvas.clientWidth) return;
  paint(focus, MOST_PAIRS);
  if (cy.zoom() < LEGIBLE_ZOOM) closeIn(focus);
}

function paint(focus, mostPairs) {
  const all = visibleArrows();
  const arrows = weightiest(all, focus, mostPairs);
  leftOut.hidden = arrows.length === all.length;
  leftOut.textContent = `${arrows.length} of ${count(all.length, "arrow")}; open a box for its own`;
  byId("more").hidden = true;
  cy.resize();
  const width = (cy.width() - 2 * MARGIN) / LEGIBLE_ZOOM;
  layOut(arrows, cy.width() / Math.max(cy.height(), 1), width);
  cy.batch(() => {
    cy.elements().remove();
    cy.add([...visibleParts(root).map(nodeOf), ...arrows.map(edgeOf)]);
  });
  cy.fit(cy.elements(), MARGIN);
}

// Shows the middle of the focus, or its first chosen rule if it is too large, or else its start.
function closeIn(focus) {
  byId("more").hidden = false;
  cy.zoom(LEGIBLE_ZOOM);
  const nodes = focus.length ? nodesOf(focus) : cy.nodes();
  const { w, h } = nodes.renderedBoundingBox();
  const inside = focus.flatMap((part) => part.parts);
  const first = nodesOf(chosen.filter((rule) => inside.includes(rule)).slice(0, 1));
  if (first.nonempty() && (w > cy.width() || h > cy.height())) {
    cy.center(first);
  } else {
    cy.center(nodes);
    const { x1, y1 } = nodes.renderedBoundingBox();
    cy.panBy({ x: Math.max(0, MARGIN - x1), y: Math.max(0, MARGIN - y1) });
  }
  const all = cy.nodes().renderedBoundingBox();
  cy.panBy({ x: toFill(all.x1, all.x2, cy.width()), y: toFill(all.y1, all.y2, cy.height()) });
}

// How far to move so that no room stays empty on one side while the graph runs over on the other.
function toFill(start, end, size) {
  const before = start - MARGIN;
  const after = size - MARGIN - end;
  if (before > 0 && after < 0) return Math.max(-before, after);
  if (after > 0 && before < 0) return Math.min(after, -before);
  return 0;
}

function stateNow(rule) {
  if (!used) return rule.state;
  return stateOf(lit.has(rule), used.has(rule));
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
function weightiest(arrows, focus, mostPairs) {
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
    if (from !== to && pairs.size < mostPairs) pairs.add(pair);
    if (from === to || pairs.has(pair)) kept.push(arrow);
  }
  return kept.slice(0, MOST_ARROWS);
}

function nodeOf(part) {
  const { width, height } = part;
  const fields = { id: part.key, width, height, labelWidth: width - 14, label: part.label };
  const classes = [];
  if (part.kind === "rule") {
    classes.push(stateNow(part), ...part.tags);
    if (part.allTags.includes("required")) classes.push("required");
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
    const inState = rulesInside.filter((rule) => stateNow(rule) === state);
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

addEventListener("resize", () => redraw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(graphStyle()));

// The lineage graph. Only what is open is drawn, in boxes packed by rows, so it needs no slow force layout.
const SIZE = { rule: [230, 26], closed: [168, 58], gap: 22, pad: 14, title: 26, indent: 12 };
const MOST_EDGES = 600;
const canvas = document.getElementById("graph");
const cy = cytoscape({ container: canvas, autoungrabify: true, autounselectify: true, boxSelectionEnabled: false, minZoom: 0.05, maxZoom: 1.5 });
let lit = null; // The rules that stand out, if any.
let chosen = [];

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function paint() {
  const stroke = (name, more) => ({ "line-color": colour(name), "target-arrow-color": colour(name), ...more });
  cy.style([
    ["node", { shape: "round-rectangle", width: "data(w)", height: "data(h)", label: "data(label)", color: colour("ink"),
               "font-size": 13, "font-family": "system-ui, sans-serif", "text-valign": "center", "text-wrap": "ellipsis",
               "text-max-width": "data(room)", "z-index-compare": "manual", "z-index": 5 }],
    ["node.open", { "background-color": colour("box"), "border-width": 1, "border-color": colour("line"), "font-weight": 600,
                    "text-valign": "top", "text-margin-y": 24, "z-index": 0 }],
    ["node.inner", { "background-color": colour("inner"), "z-index": 1 }],
    ["node.closed", { "text-wrap": "wrap", "text-max-width": 400, "line-height": 1.35, "background-fill": "linear-gradient",
                      "background-gradient-direction": "to-right", "background-gradient-stop-positions": "data(stops)",
                      "background-gradient-stop-colors": ["used", "used", "loaded", "loaded", "never", "never"].map(colour) }],
    ...["used", "loaded", "never"].map((state) => [`node.${state}`, { "background-color": colour(state) }]),
    ["node.required", { "border-width": 1.5, "border-color": colour("ink") }],
    ["node.try, node.useful", { "border-width": 1.5, "border-style": "dashed", "border-color": colour("quiet") }],
    ["node.chosen", { "outline-width": 3, "outline-color": colour("accent"), "outline-offset": 1 }],
    ["edge", stroke("edge", { width: "data(weight)", opacity: 0.6, "curve-style": "unbundled-bezier", "control-point-distances": "data(bend)",
                              "target-arrow-shape": "triangle", "arrow-scale": 0.9, "z-index-compare": "manual", "z-index": 3, events: "no" })],
    ["edge.lit", stroke("accent", { opacity: 0.85, "z-index": 4 })],
    ["edge.passengers", stroke("cut", { width: 2.5, opacity: 1, "z-index": 7 })],
    ["edge.missing_edges", stroke("add", { width: 2.5, opacity: 1, "line-style": "dashed", "z-index": 7 })],
    ["node.dim", { "background-opacity": 0.4, "text-opacity": 0.55, "border-opacity": 0.3 }],
    ["edge.dim", { opacity: 0.07 }],
    ["edge.beside", { "source-endpoint": "50% 0%", "target-endpoint": "50% 0%", "edge-distances": "endpoints" }],
  ].map(([selector, style]) => ({ selector, style })));
}

// Sets each part's size, and its place within its owner.
function measure(part) {
  if (!part.open) return ([part.w, part.h] = part.parts ? SIZE.closed : SIZE.rule);
  part.parts.forEach(measure);
  if (part.path) {
    const rows = Math.ceil(part.parts.length / Math.ceil(Math.sqrt(part.parts.length / 14)));
    part.parts.forEach((rule, at) => {
      const indent = Math.min(rule.depth, 4) * SIZE.indent;
      Object.assign(rule, { x: Math.floor(at / rows) * (rule.w + SIZE.gap) + indent, y: (at % rows) * (rule.h + 6), w: rule.w - indent });
    });
  } else {
    pack(part.parts, part === top_ ? canvas.clientWidth / Math.max(canvas.clientHeight, 1) : 1.2);
  }
  part.w = part.parts.reduce((most, one) => Math.max(most, one.x + one.w), 0) + 2 * SIZE.pad;
  part.h = part.parts.reduce((most, one) => Math.max(most, one.y + one.h), 0) + 2 * SIZE.pad + SIZE.title;
}

// Each box goes where the skyline is lowest, so that small ones fill the room beside an open one.
function pack(boxes, aspect) {
  const step = SIZE.closed[0] + SIZE.gap, span = (box) => Math.ceil((box.w + SIZE.gap) / step);
  const area = boxes.reduce((sum, box) => sum + span(box) * step * (box.h + SIZE.gap), 0);
  const skyline = Array(boxes.reduce((most, box) => Math.max(most, span(box)), Math.round(Math.sqrt(area * aspect) / step))).fill(0);
  for (const box of [...boxes].sort((one, other) => other.open - one.open)) {
    const heights = skyline.slice(0, skyline.length - span(box) + 1).map((_, at) => Math.max(...skyline.slice(at, at + span(box))));
    box.y = Math.min(...heights);
    const column = heights.indexOf(box.y);
    box.x = column * step;
    skyline.fill(box.y + box.h + SIZE.gap, column, column + span(box));
  }
}

function nodes(part, left, top, found) {
  const inside = lit && (part.rules ?? [part]).filter((rule) => lit.has(rule)).length;
  const fields = { id: part.key, w: part.w, h: part.h, room: part.w - 14, label: part.label };
  let classes = part.open ? ["open", part.owner === top_ ? "outer" : "inner"] : part.parts ? ["closed"] : [part.state, ...part.tags];
  if (part.parts && !part.open) {
    const share = (...states) => (100 * part.rules.filter((rule) => states.includes(rule.state)).length) / part.rules.length;
    const [used, loaded] = [share("used"), share("used", "loaded")];
    const name = part.label.length > 20 ? `${part.label.slice(0, 19)}…` : part.label;
    fields.label = `${name}\n${inside ? `${inside} of ` : ""}${count(part.rules.length, "rule")}`;
    fields.stops = [0, used, used, loaded, loaded, 100].map((stop) => `${stop.toFixed(1)}%`).join(" ");
  }
  if (lit && !inside && !part.open) classes.push("dim");
  if (chosen.includes(part)) classes.push("chosen");
  if (part !== top_) found.push({ data: fields, classes, position: { x: left + part.w / 2, y: top + part.h / 2 }, scratch: { part } });
  if (part.open) for (const one of part.parts) nodes(one, left + SIZE.pad + one.x, top + SIZE.pad + SIZE.title + one.y, found);
  return found;
}

function shown(rule) {
  let visible = rule;
  for (let around = rule.owner; around; around = around.owner) if (!around.open) visible = around;
  return visible;
}

function edges() {
  const found = new Map();
  const add = (source, target, kind) => {
    const [from, to] = [shown(source), shown(target)], key = `${from.key} ${to.key} ${kind}`;
    if (from === to) return;
    if (!found.has(key)) found.set(key, { from, to, kind, number: 0, lit: false });
    found.get(key).number += 1;
    found.get(key).lit ||= Boolean(lit?.has(source) && lit.has(target));
  };
  for (const one of suggestions) if (one.target) add(one.source, one.target, one.kind);
  for (const rule of rules) for (const needed of rule.requires) add(rule, needed, "requires");
  const rank = (edge) => (edge.kind !== "requires") * 1e9 + edge.lit * 1e6 + edge.number;
  return [...found.values()].sort((one, other) => rank(other) - rank(one)).slice(0, MOST_EDGES).map((edge) => {
    const beside = edge.from.id && edge.from.owner === edge.to.owner; // Two rules of one file: an arc along their side.
    const bend = beside ? (edge.from.y < edge.to.y ? -1 : 1) * (30 + Math.abs(edge.from.y - edge.to.y) / 6) : edge.kind === "requires" ? 40 : -60;
    return {
      data: { source: edge.from.key, target: edge.to.key, weight: Math.min(1.2 + Math.log10(edge.number), 3), bend },
      classes: [edge.kind, lit ? (edge.lit ? "lit" : "dim") : "plain", beside ? "beside" : "across"],
    };
  });
}

function draw(focus = []) {
  measure(top_);
  cy.batch(() => {
    cy.elements().remove();
    cy.add([...nodes(top_, 0, 0, []), ...edges()]);
  });
  cy.fit(cy.elements(), 24);
  const wanted = cy.collection(focus.map((part) => cy.getElementById(part.key)[0]).filter(Boolean));
  if (wanted.length && cy.zoom() < 0.7) {
    cy.fit(wanted, 40);
    cy.zoom(Math.min(cy.zoom(), 0.85));
    cy.center(wanted);
  }
}

// A small corpus starts open, as far as it stays legible.
function fold() {
  for (const file of files) file.open = rules.length <= 80;
  for (const domain of domains.values()) domain.open = files.length <= 60;
  top_.open = true;
}

function light(rulesToLight, rulesChosen) {
  [lit, chosen] = [rulesToLight && new Set(rulesToLight), rulesChosen];
  fold();
  for (const rule of chosen.slice(0, 4)) for (let around = rule.owner; around; around = around.owner) around.open = true;
  draw(chosen.slice(0, 4).map((rule) => rule.owner));
}

canvas.addEventListener("keydown", (event) => {
  const pan = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
  const zoom = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 }[event.key];
  if (pan) cy.panBy({ x: pan[0], y: pan[1] });
  if (zoom) cy.zoom({ level: cy.zoom() * zoom, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
});
cy.on("mouseover", "node", (event) => (canvas.title = event.target.scratch("part").label));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
paint();

// How Cytoscape paints the graph. The colours are those of frame.css, which a canvas cannot use.

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function stroke(name) {
  return { "line-color": colour(name), "target-arrow-color": colour(name) };
}

// Of two entries that match, the later one counts.
function graphStyle() {
  const sheet = {
    node: {
      shape: "round-rectangle",
      width: "data(width)",
      height: "data(height)",
      label: "data(label)",
      color: colour("ink"),
      "font-size": 13,
      "font-family": "system-ui, sans-serif",
      "text-valign": "center",
      "text-wrap": "ellipsis",
      "text-max-width": "data(labelWidth)",
      "z-index-compare": "manual",
      "z-index": 5,
    },
    "node.open": {
      "background-color": colour("box"),
      "border-width": 1,
      "border-color": colour("line"),
      "font-weight": 600,
      "text-valign": "top",
      "text-margin-y": TITLE,
      "z-index": 0,
    },
    "node.inner": { "background-color": colour("inner"), "z-index": 1 },
    // A closed box is a bar chart of its rules' states. Each colour stands twice, for hard edges.
    "node.closed": {
      "text-wrap": "wrap",
      "text-max-width": 400,
      "line-height": 1.35,
      "background-fill": "linear-gradient",
      "background-gradient-direction": "to-right",
      "background-gradient-stop-positions": "data(stops)",
      "background-gradient-stop-colors": ["used", "used", "loaded", "loaded", "never", "never"].map(
        colour,
      ),
    },
    "node.used": { "background-color": colour("used") },
    "node.loaded": { "background-color": colour("loaded") },
    "node.never": { "background-color": colour("never") },
    "node.required": { "border-width": 1.5, "border-color": colour("ink") },
    "node.try, node.useful": {
      "border-width": 1.5,
      "border-style": "dashed",
      "border-color": colour("quiet"),
    },
    "node.chosen": { "outline-width": 3, "outline-color": colour("accent"), "outline-offset": 1 },
    "node.dim": { "background-opacity": 0.4, "text-opacity": 0.55, "border-opacity": 0.3 },
    edge: {
      ...stroke("edge"),
      width: "data(width)",
      opacity: 0.6,
      "curve-style": "round-segments",
      "edge-distances": "endpoints",
      "source-endpoint": "data(start)",
      "target-endpoint": "data(end)",
      "segment-weights": "data(along)",
      "segment-distances": "data(aside)",
      "segment-radii": 8,
      "radius-type": "influence-radius",
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.9,
      "z-index-compare": "manual",
      "z-index": 3,
      events: "no",
    },
    "edge.lit": { ...stroke("accent"), opacity: 0.85, "z-index": 4 },
    "edge.passengers": { ...stroke("cut"), width: 2.5, opacity: 1, "z-index": 7 },
    "edge.missing_edges": {
      ...stroke("add"),
      width: 2.5,
      opacity: 1,
      "line-style": "dashed",
      "z-index": 7,
    },
    "edge.dim": { opacity: 0.15 },
  };
  return Object.entries(sheet).map(([selector, style]) => ({ selector, style }));
}

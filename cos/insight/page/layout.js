// dagre places the boxes that arrows join, from left to right, and finds the arrows' way between
// them. To dagre an open file is one box, and an open domain is a cluster.

const OPTIONS = { rankdir: "LR", acyclicer: "greedy", nodesep: GAP, edgesep: 6, ranksep: 56 };
const TALLEST_FAN = 12; // More neighbours of one box are spread over several columns.

// Gives every visible part its place, and every arrow its `route`: a list of points.
// Boxes without arrows keep within `mostWidth`, as far as they can.
function layOut(arrows, aspect, mostWidth) {
  const withArrows = new Set(arrows.flatMap((arrow) => [boxOf(arrow.from), boxOf(arrow.to)]));
  for (const part of root.parts) measure(part, withArrows);

  const between = arrows.filter((arrow) => boxOf(arrow.from) !== boxOf(arrow.to));
  const joined = new Set(between.flatMap((arrow) => [boxOf(arrow.from), boxOf(arrow.to)]));
  const clusters = root.parts.filter((part) => part.parts.some((file) => joined.has(file)));

  const graph = new dagre.graphlib.Graph({ compound: clusters.length > 0 });
  graph.setGraph({ ...OPTIONS });
  const placed = root.parts.filter((part) => joined.has(part));
  for (const box of placed) addNode(graph, box.key, box, [box]);
  for (const domain of clusters) addCluster(graph, domain, joined);
  addEdges(graph, between);
  if (between.length) dagre.layout(graph);

  const nodes = graph.nodes().map((key) => graph.node(key));
  const filled = nodes.filter((node) => node.boxes);
  filled.forEach(takePlace);
  clusters.forEach(fitAroundFiles);
  shelveTheRest([...placed, ...clusters], graph, aspect, mostWidth);

  const columns = columnsOf(filled);
  for (const arrow of arrows) {
    if (boxOf(arrow.from) === boxOf(arrow.to)) {
      arrow.route = routeWithinFile(arrow);
    } else {
      arrow.route = routeBetweenBoxes(arrow, graph, columns);
    }
  }
}

function boxOf(part) {
  return part.kind === "rule" ? part.owner : part;
}

// A node stands for one box, or for several that are already arranged within `size`.
function addNode(graph, key, size, boxes, headroom = 0) {
  if (boxes.length === 1) Object.assign(boxes[0], { x: 0, y: 0 });
  graph.setNode(key, { width: size.width, height: size.height + headroom, boxes, headroom });
}

// dagre leaves no room for a cluster's title, so each member brings that room along.
function addCluster(graph, domain, joined) {
  const addMember = (key, size, boxes) => {
    addNode(graph, key, size, boxes, TITLE + PADDING);
    graph.setParent(key, domain.key);
  };
  graph.setNode(domain.key, {});
  const loose = [];
  for (const file of domain.parts) {
    if (joined.has(file)) {
      addMember(file.key, file, [file]);
    } else {
      loose.push(file);
    }
  }
  if (loose.length) addMember(`${domain.key} rest`, shelve(loose, DOMAIN_ASPECT), loose);
}

// Arrows between the same two boxes share one edge.
function addEdges(graph, arrows) {
  for (const arrow of arrows) graph.setEdge(boxOf(arrow.from).key, boxOf(arrow.to).key, {});
  // A fan would stand in one tall column. Edges of different lengths fold it.
  for (const key of graph.nodes()) {
    for (const fan of [graph.inEdges(key), graph.outEdges(key)]) {
      if (fan.length <= TALLEST_FAN) continue;
      const columns = Math.ceil(Math.sqrt((2 * fan.length) / TALLEST_FAN));
      fan.forEach((edge, position) => {
        graph.edge(edge).minlen = 1 + (position % columns);
      });
    }
  }
}

// dagre gives a node's centre.
function takePlace(node) {
  moveAll(node.boxes, node.x - node.width / 2, node.y - node.height / 2 + node.headroom);
}

// Until now its files' places were on the canvas, and not relative to the domain.
function fitAroundFiles(domain) {
  domain.x = Math.min(...domain.parts.map((file) => file.x)) - PADDING;
  domain.y = Math.min(...domain.parts.map((file) => file.y)) - PADDING - TITLE;
  moveAll(domain.parts, -domain.x, -domain.y);
  const size = extent(domain.parts);
  domain.width = size.width + PADDING;
  domain.height = size.height + PADDING;
}

// dagre would put all the boxes without arrows in one column. They go below its drawing, or
// beside it if it is tall.
function shelveTheRest(placed, graph, aspect, mostWidth) {
  const done = new Set(placed);
  const rest = root.parts.filter((part) => !done.has(part));
  if (!placed.length) {
    shelve(rest, aspect, 0, mostWidth);
    return;
  }
  const { width, height } = graph.graph();
  if (width > height * aspect) {
    shelve(rest, aspect, width);
    moveAll(rest, 0, height + 3 * GAP);
  } else {
    shelve(rest, aspect / 2);
    moveAll(rest, width + 3 * GAP, 0);
  }
}

// The width of each column of nodes, by the x of its middle.
function columnsOf(nodes) {
  const widths = new Map();
  for (const node of nodes) {
    const x = Math.round(node.x);
    widths.set(x, Math.max(widths.get(x) ?? 0, node.width));
  }
  return widths;
}

// dagre keeps one point free for an edge in each column. A straight line to the next point could
// cut a box, so the arrow crosses each column level, and climbs only between columns.
function routeBetweenBoxes(arrow, graph, columns) {
  const source = graph.node(boxOf(arrow.from).key);
  const target = graph.node(boxOf(arrow.to).key);
  const direction = Math.sign(target.x - source.x);
  const sideOfColumn = (x, y, side) => {
    const width = columns.get(Math.round(x));
    return { x: x + side * (width / 2 + PADDING), y };
  };
  const start = sideOf(arrow.from, direction);
  const end = sideOf(arrow.to, -direction);
  const route = [start, sideOfColumn(source.x, start.y, direction)];
  const { points } = graph.edge(boxOf(arrow.from).key, boxOf(arrow.to).key);
  for (const { x, y } of points.slice(1, -1)) {
    if (columns.has(Math.round(x))) {
      route.push(sideOfColumn(x, y, -direction), sideOfColumn(x, y, direction));
    }
  }
  route.push(sideOfColumn(target.x, end.y, -direction), end);
  return route;
}

// Along the file's gutter, and the further out the longer it is.
function routeWithinFile(arrow) {
  const start = sideOf(arrow.from, 1);
  const end = sideOf(arrow.to, 1);
  const length = Math.abs(start.y - end.y) / arrow.from.owner.height;
  const x = start.x + PADDING + length * GUTTER;
  return [start, { x, y: start.y }, { x, y: end.y }, end];
}

// The middle of a part's right side for 1, and of its left side for -1.
function sideOf(part, side) {
  const centre = centreOf(part);
  return { x: centre.x + (side * part.width) / 2, y: centre.y };
}

// The size of each box, and the place of what it holds: a file lists its rules in their order,
// and boxes that no arrow joins stand in rows. `x` and `y` are a corner, relative to the owner.

const RULE = { width: 230, height: 26, gap: 6, indent: 12, deepest: 4 };
const CLOSED = { width: 168, height: 46 };
const GAP = 12;
const PADDING = 12;
const TITLE = 22;
const GUTTER = 18; // On the right of a list, for the arrows between its own rules.
const ROWS_PER_COLUMN = 14; // A longer list grows in both directions.
const DOMAIN_ASPECT = 1.2;

// `withArrows` holds the boxes in which an arrow starts or ends.
function measure(box, withArrows) {
  if (!box.open) {
    Object.assign(box, CLOSED);
    return;
  }
  let size;
  if (box.kind === "domain") {
    for (const file of box.parts) measure(file, withArrows);
    size = shelve(box.parts, DOMAIN_ASPECT);
  } else if (withArrows.has(box)) {
    // In a single column, an arrow reaches every rule from either side.
    size = list(box.parts, 1);
    size.width += GUTTER;
  } else {
    size = list(box.parts, Math.ceil(Math.sqrt(box.parts.length / ROWS_PER_COLUMN)));
  }
  moveAll(box.parts, PADDING, PADDING + TITLE);
  box.width = size.width + 2 * PADDING;
  box.height = size.height + 2 * PADDING + TITLE;
}

function list(rulesOfFile, columns) {
  const rows = Math.ceil(rulesOfFile.length / columns);
  rulesOfFile.forEach((rule, position) => {
    const indent = Math.min(rule.depth, RULE.deepest) * RULE.indent;
    rule.x = Math.floor(position / rows) * (RULE.width + GAP) + indent;
    rule.y = (position % rows) * (RULE.height + RULE.gap);
    rule.width = RULE.width - indent;
    rule.height = RULE.height;
  });
  return extent(rulesOfFile);
}

// Each box goes where the columns are least full, so that small ones fill the room beside an
// open one. The whole is about `aspect` times as wide as high.
function shelve(boxes, aspect, leastWidth = 0, mostWidth = Infinity) {
  const step = CLOSED.width + GAP;
  const span = (box) => Math.ceil((box.width + GAP) / step);
  let area = 0;
  let columns = Math.floor((leastWidth + GAP) / step);
  for (const box of boxes) {
    area += span(box) * step * (box.height + GAP);
    columns = Math.max(columns, span(box));
  }
  const wanted = Math.round(Math.sqrt(area * aspect) / step);
  columns = Math.max(columns, Math.min(wanted, Math.floor((mostWidth + GAP) / step)));

  const filled = Array(columns).fill(0);
  const openFirst = boxes.toSorted((one, other) => other.open - one.open);
  for (const box of openFirst) {
    const tops = [];
    for (let first = 0; first + span(box) <= columns; first++) {
      tops.push(Math.max(...filled.slice(first, first + span(box))));
    }
    box.y = Math.min(...tops);
    const column = tops.indexOf(box.y);
    box.x = column * step;
    filled.fill(box.y + box.height + GAP, column, column + span(box));
  }
  return extent(boxes);
}

// How far the parts reach from their owner's corner.
function extent(parts) {
  const size = { width: 0, height: 0 };
  for (const part of parts) {
    size.width = Math.max(size.width, part.x + part.width);
    size.height = Math.max(size.height, part.y + part.height);
  }
  return size;
}

function moveAll(parts, right, down) {
  for (const part of parts) {
    part.x += right;
    part.y += down;
  }
}

// On the canvas.
function centreOf(part) {
  const centre = { x: part.x + part.width / 2, y: part.y + part.height / 2 };
  for (const group of groupsAround(part)) {
    centre.x += group.x;
    centre.y += group.y;
  }
  return centre;
}

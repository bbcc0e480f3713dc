// The report as a tree of parts: the root holds domains, a domain files, and a file rules.
// html.py writes the data, and joins the page's scripts into one scope.

const data = JSON.parse(document.getElementById("data").textContent);
const LONGEST_NAME = 20;
const NO_COUNTS = new Array(11).fill(0);

// `parts` is what a group holds directly, and `rules` every rule below it.
function makeGroup(kind, key, label, owner) {
  return { kind, key, label, owner, parts: [], rules: [], open: false };
}

const root = { ...makeGroup("root", "root", "", null), open: true, x: 0, y: 0 };
const domains = new Map();
const files = data.files.map(readFile);
const rules = data.rules.map(readRule);
rules.forEach(linkRule);
domains.forEach(addToRoot);

const rulesById = new Map(rules.map((rule) => [rule.id, rule]));
const suggestions = data.suggestions.map(readSuggestion);
const sessions = data.sessions.map(readSession);

function readFile([path, domainName, stem], position) {
  if (!domains.has(domainName)) {
    domains.set(domainName, makeGroup("domain", `d${domains.size}`, domainName, root));
  }
  const domain = domains.get(domainName);
  const label = stem.slice(domainName.length + 1) || stem;
  const file = { ...makeGroup("file", `f${position}`, label, domain), path, stem };
  domain.parts.push(file);
  return file;
}

function readRule(row, position) {
  const [id, title, file, line, tags, parent, requires, bytes, text, counts] = row;
  const [loads, asRoot, uses, cited, governed, asked, tokens, ...outcomes] = counts ?? NO_COUNTS;
  const [checked, broken, mended, waived] = outcomes;
  return {
    kind: "rule",
    key: `r${position}`,
    id,
    label: title || id,
    owner: files[file],
    line,
    tags,
    parent,
    requires,
    children: [],
    requiredBy: [],
    bytes,
    text,
    loads,
    asRoot,
    uses,
    cited,
    governed,
    asked,
    tokens,
    checked,
    broken,
    mended,
    waived,
    state: stateOf(loads, uses),
  };
}

function stateOf(loads, uses) {
  if (uses) return "used";
  if (loads) return "loaded";
  return "never";
}

// The data refers to rules by position. Once all are read, they can refer to each other.
function linkRule(rule) {
  rule.parent = rules[rule.parent];
  rule.depth = 0;
  if (rule.parent) {
    rule.depth = (rule.parent.depth ?? 0) + 1;
    rule.parent.children.push(rule);
  }
  rule.requires = rulesAt(rule.requires);
  for (const needed of rule.requires) needed.requiredBy.push(rule);
  rule.owner.parts.push(rule);
  for (const group of groupsAround(rule)) group.rules.push(rule);
}

// A domain of one file is shown as that file.
function addToRoot(domain) {
  if (domain.parts.length > 1) {
    root.parts.push(domain);
    return;
  }
  const [file] = domain.parts;
  const isNumbered = /^\d/.test(file.stem);
  const isPhrase = file.stem.length > LONGEST_NAME && !file.stem.includes(".");
  // The title of its first rule reads better than such a name.
  file.label = isNumbered || isPhrase ? file.parts[0].label : file.stem;
  file.owner = root;
  root.parts.push(file);
}

// One that is about a rule, and not an edge, has a source alone.
function readSuggestion(suggestion) {
  return {
    ...suggestion,
    source: rulesById.get(suggestion.from ?? suggestion.id),
    target: rulesById.get(suggestion.to),
  };
}

function readSession(session) {
  return {
    ...session,
    roots: rulesAt(session.roots),
    rules: rulesAt(session.rules),
    used: rulesAt(session.used),
  };
}

function rulesAt(positions) {
  return positions.map((position) => rules[position]);
}

// Innermost first.
function groupsAround(part) {
  const groups = [];
  for (let group = part.owner; group; group = group.owner) groups.push(group);
  return groups;
}

function closureOf(start) {
  const reached = new Set([start]);
  // A loop over a set also visits what is added on the way.
  for (const rule of reached) {
    for (const next of [...rule.children, ...rule.requires]) reached.add(next);
  }
  return [...reached];
}

function count(number, noun) {
  const ending = number === 1 ? "" : "s";
  return `${number.toLocaleString("en")} ${noun}${ending}`;
}

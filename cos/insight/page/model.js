// The report as a tree of parts: the root holds domains, a domain files, and a file rules.
// html.py writes the data, and joins the page's scripts into one scope.

const data = JSON.parse(document.getElementById("data").textContent);
const LONGEST_NAME = 20;
const TAGS = ["tested", "try", "required", "useful"];
const NO_COUNTS = new Array(11).fill(0);

// `parts` is what a group holds directly, and `rules` every rule below it.
function makeGroup(kind, key, label, owner) {
  return { kind, key, label, owner, parts: [], rules: [], open: false };
}

const root = { ...makeGroup("root", "root", "", null), open: true, x: 0, y: 0 };
const domains = new Map();
const files = data.files.map(readFile);
const rules = data.rules.map(readRule);
const everyRule = [...rules, ...data.gone_rules.map(readGoneRule)];
rules.forEach(linkRule);
domains.forEach(addToRoot);

const rulesById = new Map(everyRule.map((rule) => [rule.id, rule]));
const alwaysRules = rulesAt(data.always);
for (const rule of alwaysRules) rule.isAlways = true;
const entries = data.entries.map(readEntry);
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
  const [id, title, file, line, tags, parent, children, requires, bytes, text, ...rest] = row;
  const [tagged, scopes, counts] = rest;
  const [paths, commands] = scopes ?? [[], []];
  const items = tagged.map(([tags, words]) => ({ tags, words }));
  const anywhere = [...tags, ...items.flatMap((item) => item.tags)];
  return {
    ...readCounts(counts),
    kind: "rule",
    key: `r${position}`,
    id,
    label: title || id,
    owner: files[file],
    path: files[file].path,
    line,
    tags,
    items,
    allTags: TAGS.filter((tag) => anywhere.includes(tag)),
    parent,
    children,
    requires,
    requiredBy: [],
    paths,
    commands,
    bytes,
    text,
  };
}

// One that only the history knows. On a shared page it has no id.
function readGoneRule([id, counts], position) {
  const nothing = { path: "", text: "", bytes: 0, tags: [], allTags: [], items: [] };
  return {
    ...readCounts(counts),
    ...nothing,
    id: id ?? `hidden:${position + 1}`,
    label: id ? `${id} (deleted)` : "A hidden rule",
    isGone: true,
    children: [],
    requires: [],
  };
}

function readCounts(counts) {
  const [loads, asRoot, uses, cited, governed, asked, tokens, ...outcomes] = counts ?? NO_COUNTS;
  const [checked, broken, mended, waived] = outcomes;
  const ofChecks = { checked, broken, mended, waived };
  const state = stateOf(loads, uses);
  return { loads, asRoot, uses, cited, governed, asked, tokens, ...ofChecks, state };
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
  if (rule.parent) rule.depth = (rule.parent.depth ?? 0) + 1;
  rule.children = rulesAt(rule.children);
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

function readSession(session, position) {
  const number = position + 1;
  const onASharedPage = { session: `#${number}`, name: `#${number}`, intent: "", events: [] };
  return {
    ...onASharedPage,
    ...session,
    number,
    used: new Set(rulesAt(session.used)),
    loads: session.loads.map(readLoad),
  };
}

function readLoad([kind, proof, subagent, task, list]) {
  const [intent, target] = data.tasks[task];
  return { kind, proof, subagent, task, intent, target, list };
}

function readEntry([rule, via, source]) {
  return { rule: everyRule[rule], via, source: everyRule[source] };
}

// The rules of a load, each with why it came.
function entriesOf(load) {
  return data.lists[load.list].map((position) => entries[position]);
}

// Each session that got a rule, newest first, with how it first came there.
function arrivalsOf(rule) {
  const isItsEntry = (position) => entries[position].rule === rule;
  const inLists = data.lists.map((list) => entries[list.find(isItsEntry)]);
  const found = [];
  for (const session of sessions.toReversed()) {
    const load = session.loads.find((one) => inLists[one.list]);
    if (load) found.push({ session, entry: inLists[load.list] });
  }
  return found;
}

function rulesAt(positions) {
  return positions.map((position) => everyRule[position]);
}

// Innermost first.
function groupsAround(part) {
  const groups = [];
  for (let group = part.owner; group; group = group.owner) groups.push(group);
  return groups;
}

function closureOf(starts) {
  return reachedFrom(starts, (rule) => [...rule.children, ...rule.requires]);
}

// The rule itself, and all whose closures hold it.
function leadingTo(start) {
  return reachedFrom([start], (rule) => [rule.parent, ...rule.requiredBy].filter(Boolean));
}

function reachedFrom(starts, stepsFrom) {
  const reached = new Set(starts);
  // A loop over a set also visits what is added on the way.
  for (const rule of reached) {
    for (const next of stepsFrom(rule)) reached.add(next);
  }
  return [...reached];
}

function count(number, noun) {
  const ending = number === 1 ? "" : "s";
  return `${number.toLocaleString("en")} ${noun}${ending}`;
}

// The report as a tree of domains, files and rules.
const data = JSON.parse(document.getElementById("data").textContent);
const group = (key, label, owner) => ({ key, label, owner, parts: [], rules: [], open: false });
const top_ = group("top", "", null);
const domains = new Map();

const files = data.files.map(([path, domain, stem], at) => {
  if (!domains.has(domain)) domains.set(domain, group(`d${domains.size}`, domain, top_));
  const file = { ...group(`f${at}`, stem.slice(domain.length + 1) || stem, domains.get(domain)), path, stem };
  file.owner.parts.push(file);
  return file;
});

const rules = data.rules.map(([id, title, file, line, tags, parent, requires, bytes, text, counts], at) => {
  const [loads, asRoot, uses, cited, governed, asked, tokens] = counts ?? Array(7).fill(0);
  const state = uses ? "used" : loads ? "loaded" : "never";
  return { key: `r${at}`, id, label: title || id, owner: files[file], line, tags, parent, requires, bytes, text,
           loads, asRoot, uses, cited, governed, asked, tokens, state, children: [], requiredBy: [] };
});

for (const rule of rules) {
  rule.parent = rules[rule.parent];
  rule.depth = rule.parent ? (rule.parent.depth ?? 0) + 1 : 0;
  rule.parent?.children.push(rule);
  rule.requires = rule.requires.map((at) => rules[at]);
  for (const needed of rule.requires) needed.requiredBy.push(rule);
  rule.owner.parts.push(rule);
  for (let around = rule.owner; around; around = around.owner) around.rules.push(rule);
}

// A domain of one file is that file. Where its name is a number or a long phrase, its title reads better.
for (const domain of domains.values()) {
  const [only, more] = domain.parts;
  top_.parts.push(more ? domain : Object.assign(only, { owner: top_, label: /^\d/.test(only.stem) || only.stem.length > 20 && !only.stem.includes(".") ? only.parts[0].label : only.stem }));
}

const byId = new Map(rules.map((rule) => [rule.id, rule]));
const suggestions = data.suggestions.map((one) => ({ ...one, source: byId.get(one.from ?? one.id), target: byId.get(one.to) }));
const sessions = data.sessions.map((one) => ({
  ...one, ...Object.fromEntries(["roots", "rules", "used"].map((name) => [name, one[name].map((at) => rules[at])])),
}));

function closureOf(root) {
  const reached = new Set([root]);
  for (const rule of reached) for (const next of [...rule.children, ...rule.requires]) reached.add(next);
  return [...reached];
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

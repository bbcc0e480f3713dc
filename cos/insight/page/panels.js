// The list, the search and the details.
// Whatever came from a rule or a session is only ever set as text, never as HTML.

const MOST_LISTED = 60;
const MOST_BESIDE_A_RULE = 12;
const MOST_RANKED = 5;

const search = document.getElementById("search");
const picker = document.getElementById("session");
const outline = document.getElementById("outline");
const detail = document.getElementById("detail");
const overview = document.getElementById("overview");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function line(text, className = "") {
  return element("p", { className }, text);
}

function button(className, onclick, ...children) {
  return element("button", { type: "button", className, onclick }, ...children);
}

function ruleButton(rule, note) {
  const dot = element("i", { className: rule.state });
  const made = button("item", () => showRule(rule), dot, rule.label);
  if (note) made.append(element("small", {}, note));
  return made;
}

function sessionButton(session) {
  return button("item", () => showSession(session), sessionName(session));
}

function sessionName(session) {
  const time = session.at.slice(5, 16).replace("T", " "); // Such as 01-31 14:05.
  const topic = session.intent || session.session;
  return `${time} ${session.consumer} ${topic.slice(0, 80)}`;
}

// A heading and its first items; nothing if there are none.
function section(title, items, render, most = MOST_LISTED) {
  if (!items.length) return [];
  const shown = items.slice(0, most).map((item) => render(item));
  if (items.length > most) shown.push(line(`and ${items.length - most} more`, "quiet"));
  return [element("h3", {}, title), ...shown];
}

function branch(part) {
  if (part.kind === "rule") return ruleButton(part);
  const size = element("small", {}, String(part.rules.length));
  const made = element("details", {}, element("summary", {}, part.label, " ", size));
  made.addEventListener("toggle", () => {
    // It is filled when first opened: thousands of buttons would slow the page's start.
    if (made.children.length === 1) made.append(...part.parts.map(branch));
    part.open = made.open;
    draw([part]);
  });
  return made;
}

const WORDING = {
  passengers: ({ from, to, rides, uses, tokens_saved: saved }) => ({
    title: `Make ${from} → ${to} a see-also link`,
    reason: `Rode along ${count(rides, "time")}, used in ${uses}. Saves ${count(saved, "token")}.`,
  }),
  missing_edges: ({ from, to, together, of, late }) => ({
    title: `Add ${from} → ${to}`,
    reason: `Together in ${together} of ${count(of, "task")}, ${late} loaded late.`,
  }),
  promotions: ({ id, targets, mended }) => ({
    title: `Promote ${id}`,
    reason: mended
      ? `Broken and then mended ${count(mended, "time")}.`
      : `Used for ${count(targets, "target")}.`,
  }),
  mostly_waived: ({ id, broken, waived }) => ({
    title: `Narrow the check of ${id}`,
    reason: `Broken ${count(broken, "time")}, waived ${count(waived, "time")}.`,
  }),
};

function card(suggestion) {
  const { title, reason } = WORDING[suggestion.kind](suggestion);
  const ends = [suggestion.source, suggestion.target].filter(Boolean);
  const show = () => {
    describeRule(suggestion.source);
    light(ends, ends);
  };
  const place = element("small", {}, `${suggestion.file}:${suggestion.line}`);
  return button(`card ${suggestion.kind}`, show, element("strong", {}, title), reason, place);
}

// Without children, the overview returns.
function present(...children) {
  detail.replaceChildren(...children);
  overview.hidden = children.length > 0;
  detail.parentElement.scrollTop = 0;
}

function showRule(rule) {
  describeRule(rule);
  light(closureOf(rule), [rule]);
}

function describeRule(rule) {
  const closure = closureOf(rule);
  const bytes = closure.reduce((sum, member) => sum + member.bytes, 0);
  const closureTitle = `Closure: ${count(closure.length, "rule")}, ${count(bytes, "byte")}`;
  const tags = rule.tags.map((tag) => `[${tag}]`).join(" ");
  const loads = count(rule.loads, "time");
  const advice = suggestions.filter(({ source, target }) => source === rule || target === rule);
  const loadedIn = sessions.filter((session) => session.rules.includes(rule));
  picker.value = "";
  present(
    element("h2", {}, rule.label),
    line(`${rule.id} ${tags}`),
    line(`${rule.owner.path}:${rule.line}`, "quiet"),
    line(`Loaded ${loads}, ${rule.asRoot} as a root, for ${count(rule.tokens, "token")}.`),
    line(`Cited ${rule.cited} · governed an edit ${rule.governed} · asked for ${rule.asked}`),
    rule.checked ? line(`Checked ${count(rule.checked, "time")}: ${outcomesOf(rule)}`) : "",
    ...advice.map(card),
    rule.text ? element("pre", { tabIndex: 0 }, rule.text) : "",
    ...section(closureTitle, closure, ruleButton, MOST_BESIDE_A_RULE),
    ...section("Required by", rule.requiredBy, ruleButton, MOST_BESIDE_A_RULE),
    ...section("Sessions", loadedIn, sessionButton, MOST_BESIDE_A_RULE),
  );
}

function outcomesOf({ broken, mended, waived }) {
  return `broken ${broken} · mended ${mended} · waived ${waived}`;
}

function showSession(session) {
  const costs = [
    count(session.denials, "denial"),
    count(session.extra_requests, "extra request"),
    count(session.waits, "wait"),
  ];
  const figures = [
    session.verified ? "Delivery verified" : "Delivery not verified",
    count(session.late_loads, "late load"),
    count(session.compactions, "compaction"),
  ];
  picker.value = sessions.indexOf(session);
  present(
    element("h2", {}, session.intent || `Session ${session.session}`),
    line(`${session.consumer} · ${session.session} · ${session.at}`, "quiet"),
    session.target ? line(`Target: ${session.target}`) : "",
    line(figures.join(" · ")),
    line(`Cost: ${costs.join(" · ")}`),
    ...section("Roots", session.roots, ruleButton),
    ...section("Used", session.used, ruleButton),
    ...section(`Loaded: ${count(session.rules.length, "rule")}`, session.rules, ruleButton),
  );
  light(session.rules, session.roots);
}

// Rules that have all the words in their id or title come before those that need their text.
function rulesWith(words) {
  const hasAll = (text) => words.every((word) => text.includes(word));
  const named = [];
  const mentioning = [];
  for (const rule of rules) {
    // Made on the first search, and kept for the next key.
    rule.searchName ??= `${rule.id} ${rule.label.toLowerCase()}`;
    rule.searchText ??= `${rule.searchName} ${rule.text.toLowerCase()}`;
    if (hasAll(rule.searchName)) {
      named.push(rule);
    } else if (hasAll(rule.searchText)) {
      mentioning.push(rule);
    }
  }
  return [...named, ...mentioning];
}

// The search's results, or the whole tree while the field is empty.
function fillOutline() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) {
    outline.replaceChildren(...root.parts.map(branch));
    return;
  }
  const found = rulesWith(words);
  if (!found.length) {
    outline.replaceChildren(line("No rule matches.", "quiet"));
    return;
  }
  const withId = (rule) => ruleButton(rule, rule.id);
  outline.replaceChildren(...section(count(found.length, "rule"), found, withId));
}

function fillOverview() {
  const cards = suggestions.map(card);
  if (!cards.length) cards.push(line("Nothing stands out.", "quiet"));
  document.getElementById("suggestions").append(...cards);

  const loaded = rules.filter((rule) => rule.tokens);
  const costly = loaded.sort((one, other) => other.tokens - one.tokens).slice(0, MOST_RANKED);
  const withCost = (rule) =>
    ruleButton(rule, `${count(rule.tokens, "token")}, used in ${count(rule.uses, "task")}`);
  document.getElementById("costly").append(...section("Costliest rules", costly, withCost));

  const broken = rules.filter((rule) => rule.broken);
  const worst = broken.sort((one, other) => other.broken - one.broken).slice(0, MOST_RANKED);
  const withOutcomes = (rule) => ruleButton(rule, outcomesOf(rule));
  document.getElementById("broken").append(...section("Most broken", worst, withOutcomes));
}

function reset() {
  search.value = "";
  picker.value = "";
  fillOutline();
  present();
  light(null, []);
}

search.addEventListener("input", fillOutline);
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter") outline.querySelector(".item")?.click();
});
picker.addEventListener("change", () => {
  if (picker.value) {
    showSession(sessions[picker.value]);
  } else {
    reset();
  }
});
document.getElementById("reset").addEventListener("click", reset);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") reset();
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
cy.on("tap", "node", (event) => {
  const part = event.target.scratch("part");
  if (part.kind === "rule") {
    showRule(part);
  } else {
    part.open = !part.open;
    draw([part]);
  }
});

picker.append(...sessions.map((session, position) => new Option(sessionName(session), position)));
fillOverview();
reset();

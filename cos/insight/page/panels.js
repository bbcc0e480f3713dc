// The list, the search and the details. Whatever came from a rule or a session is only ever set as text.
const [search, picker, outline, detail, overview] = ["search", "session", "outline", "detail", "overview"].map((id) => document.getElementById(id));
const MOST_LISTED = 60;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const line = (text, className = "") => element("p", { className }, text);
const button = (className, onclick, ...children) => element("button", { type: "button", className, onclick }, ...children);

function ruleButton(rule, note) {
  return button("item", () => showRule(rule), element("i", { className: rule.state }), rule.label, note ? element("small", {}, note) : "");
}

function section(title, items, make, most = MOST_LISTED) {
  const more = items.length > most ? [line(`and ${items.length - most} more`, "quiet")] : [];
  return items.length ? [element("h3", {}, title), ...items.slice(0, most).map((item) => make(item)), ...more] : [];
}

function branch(part) {
  if (!part.parts) return ruleButton(part);
  const made = element("details", {}, element("summary", {}, part.label, " ", element("small", {}, String(part.rules.length))));
  made.addEventListener("toggle", () => {
    if (made.children.length === 1) made.append(...part.parts.map(branch));
    part.open = made.open;
    draw([part]);
  });
  return made;
}

function card(one) {
  const [title, counts] = {
    passengers: () => [`Make ${one.from} → ${one.to} a see-also link`, `Rode along ${count(one.rides, "time")}, used in ${one.uses}. Saves ${count(one.tokens_saved, "token")}.`],
    missing_edges: () => [`Add ${one.from} → ${one.to}`, `Together in ${one.together} of ${count(one.of, "task")}, ${one.late} loaded late.`],
    promotions: () => [`Promote ${one.id}`, `Used for ${count(one.targets, "target")}.`],
  }[one.kind]();
  const ends = [one.source, one.target].filter(Boolean);
  const show = () => { showRule(one.source); light(ends, ends); };
  return button(`card ${one.kind}`, show, element("strong", {}, title), counts, element("small", {}, `${one.file}:${one.line}`));
}

const sessionName = (one) => `${one.at.slice(5, 16).replace("T", " ")} ${one.consumer} ${(one.intent || one.session).slice(0, 80)}`;

function present(...children) {
  detail.replaceChildren(...children);
  overview.hidden = children.length > 0;
  detail.parentElement.scrollTop = 0;
}

function showRule(rule) {
  const closure = closureOf(rule), bytes = closure.reduce((sum, one) => sum + one.bytes, 0);
  picker.value = "";
  present(
    element("h2", {}, rule.label),
    line(`${rule.id} ${rule.tags.map((tag) => `[${tag}]`).join(" ")}`),
    line(`${rule.owner.path}:${rule.line}`, "quiet"),
    line(`Loaded ${count(rule.loads, "time")}, ${rule.asRoot} as a root, for ${count(rule.tokens, "token")}.`),
    line(`Cited ${rule.cited} · governed an edit ${rule.governed} · asked for ${rule.asked}`),
    ...suggestions.filter((one) => one.source === rule || one.target === rule).map(card),
    rule.text ? element("pre", { tabIndex: 0 }, rule.text) : "",
    ...section(`Closure: ${count(closure.length, "rule")}, ${count(bytes, "byte")}`, closure, ruleButton, 12),
    ...section("Required by", rule.requiredBy, ruleButton, 12),
    ...section("Sessions", sessions.filter((one) => one.rules.includes(rule)), (one) => button("item", () => showSession(one), sessionName(one)), 12),
  );
  light(closure, [rule]);
}

function showSession(one) {
  picker.value = sessions.indexOf(one);
  present(
    element("h2", {}, one.intent || `Session ${one.session}`),
    line(`${one.consumer} · ${one.session} · ${one.at}`, "quiet"),
    one.target ? line(`Target: ${one.target}`) : "",
    line(`Delivery ${one.verified ? "verified" : "not verified"} · ${count(one.denials, "denial")} · ${count(one.late_loads, "late load")} · ${count(one.compactions, "compaction")}`),
    ...section("Roots", one.roots, ruleButton),
    ...section("Used", one.used, ruleButton),
    ...section(`Loaded: ${count(one.rules.length, "rule")}`, one.rules, ruleButton),
  );
  light(one.rules, one.roots);
}

function find() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return outline.replaceChildren(...top_.parts.map(branch));
  const has = (text) => words.every((word) => text.includes(word));
  const named = rules.filter((rule) => has((rule.name ??= `${rule.id} ${rule.label.toLowerCase()}`)));
  const mentioning = rules.filter((rule) => !has(rule.name) && has((rule.words ??= `${rule.name} ${rule.text.toLowerCase()}`)));
  const found = [...named, ...mentioning];
  outline.replaceChildren(...(found.length ? section(count(found.length, "rule"), found, (rule) => ruleButton(rule, rule.id)) : [line("No rule matches.", "quiet")]));
}

function reset() {
  search.value = picker.value = "";
  find();
  present();
  light(null, []);
}

search.addEventListener("input", find);
search.addEventListener("keydown", (event) => event.key === "Enter" && outline.querySelector(".item")?.click());
picker.append(...sessions.map((one, at) => new Option(sessionName(one), at)));
picker.addEventListener("change", () => (picker.value ? showSession(sessions[picker.value]) : reset()));
document.getElementById("reset").addEventListener("click", reset);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") reset();
  if (event.key === "/" && event.target !== search) { event.preventDefault(); search.focus(); }
});
cy.on("tap", "node", (event) => {
  const part = event.target.scratch("part");
  if (!part.parts) return showRule(part);
  part.open = !part.open;
  draw([part]);
});

const costly = rules.filter((rule) => rule.tokens).sort((one, other) => other.tokens - one.tokens).slice(0, 5);
document.getElementById("suggestions").append(...(suggestions.length ? suggestions.map(card) : [line("Nothing stands out.", "quiet")]));
document.getElementById("costly").append(...section("Costliest rules", costly, (rule) => ruleButton(rule, `${count(rule.tokens, "token")}, used in ${count(rule.uses, "task")}`)));
reset();

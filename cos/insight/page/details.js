// The pane on the right: the overview, a rule or a session.

const MOST_RANKED = 5;

const WORDING = {
  passengers: ({ from, to, rides, uses, tokens_saved: saved }) => ({
    title: `Make ${from} → ${to} a see-also link`,
    reason: `Rode along ${count(rides, "time")}, used in ${uses}. Saves ${count(saved, "token")}.`,
  }),
  missing_edges: ({ from, to, together, of, late }) => ({
    title: `Add ${from} → ${to}`,
    reason: `Together in ${together} of ${count(of, "task")}, ${late} loaded late.`,
  }),
  promotions: ({ id, targets, mended, item }) => ({
    title: item ? `Promote an item of ${id}` : `Promote ${id}`,
    reason: mended
      ? `Broken and then mended ${count(mended, "time")}.`
      : `Used for ${count(targets, "target")}. ${item ?? ""}`,
  }),
  mostly_waived: ({ id, broken, waived }) => ({
    title: `Narrow the check of ${id}`,
    reason: `Broken ${count(broken, "time")}, waived ${count(waived, "time")}.`,
  }),
};

// What brought each kind of load.
const OCCASIONS = {
  anchor: "Anchored",
  add: "Added to the task",
  late: "Loaded late, for an edit or a command",
  ahead: "Came with a read or a prompt",
  start: "At the start",
  restore: "Restored",
  inherit: "From the parent's task",
  host: "Loaded by the host itself",
};

function card(suggestion) {
  const { title, reason } = WORDING[suggestion.kind](suggestion);
  const show = () => go({ view: "graph", suggestion: suggestions.indexOf(suggestion) });
  const advice = suggestion.edit ?? `${suggestion.file}:${suggestion.line}`;
  const parts = [element("strong", {}, title), reason, element("small", {}, advice)];
  return button(`card ${suggestion.kind}`, show, ...parts);
}

function outcomesOf({ broken, mended, waived }) {
  return `broken ${broken} · mended ${mended} · waived ${waived}`;
}

function tagsOf(tags) {
  return tags.map((tag) => `[${tag}]`).join(" ");
}

function ruleDetails(rule) {
  const loads = count(rule.loads, "time");
  const advice = suggestions.filter(({ source, target }) => source === rule || target === rule);
  const itemLine = (item) => line(`${tagsOf(item.tags)} ${item.words}`, "tagged");
  const withReason = ({ session, entry }) => sessionButton(session, reasonOf(entry));
  return [
    element("h2", {}, rule.label),
    line(`${rule.id} ${tagsOf(rule.tags)}`),
    line(rule.isGone ? data.gone : `${rule.path}:${rule.line}`, "quiet"),
    line(`Loaded ${loads}, ${rule.asRoot} as a root, for ${count(rule.tokens, "token")}.`),
    line(`Cited ${rule.cited} · governed an edit ${rule.governed} · asked for ${rule.asked}`),
    rule.checked ? line(`Checked ${count(rule.checked, "time")}: ${outcomesOf(rule)}`) : "",
    ...advice.map(card),
    rule.text ? element("pre", { tabIndex: 0 }, rule.text) : "",
    section("Tagged items", rule.items, itemLine),
    ...(rule.isGone ? [] : lineageOf(rule)),
    section("Sessions, and why it came", arrivalsOf(rule), withReason),
  ];
}

function lineageOf(rule) {
  const closure = closureOf([rule, ...alwaysRules]);
  const own = new Set(closureOf([rule]));
  const bytes = closure.reduce((sum, member) => sum + member.bytes, 0);
  const title = `Closure: ${count(closure.length, "rule")}, ${count(bytes, "byte")}`;
  const member = (one) => ruleButton(one, own.has(one) ? "" : "comes with every task");
  return [
    section("What loads it", waysTo(rule), wayButton),
    section(title, closure, member),
    section("Required by", rule.requiredBy, (one) => ruleButton(one)),
  ];
}

// Each scope that brings a rule, with the rule that has it: itself, or one that leads to it.
function waysTo(rule) {
  const ways = [];
  for (const holder of leadingTo(rule)) {
    if (holder.isAlways) ways.push({ holder, scope: "always" });
    if (holder.paths.length) ways.push({ holder, scope: `paths ${holder.paths.join(", ")}` });
    if (holder.commands.length) {
      ways.push({ holder, scope: `commands ${holder.commands.join(", ")}` });
    }
  }
  if (!ways.length) ways.push({ holder: rule, scope: "only on request" });
  if (rule.parent) ways.push({ holder: rule.parent, scope: "its parent" });
  return ways;
}

function wayButton({ holder, scope }) {
  return ruleButton(holder, scope);
}

function reasonOf({ via, source }) {
  const name = source?.id ?? "a rule";
  const reasons = {
    root: "chosen as a root",
    always: "holds for every task",
    path: "governs a path or a command",
    child: `child of ${name}`,
    requires: `required by ${name}`,
  };
  return reasons[via];
}

function sessionDetails(session) {
  const costs = [
    count(session.denials, "denial"),
    count(session.extra_requests, "extra request"),
    count(session.waits, "wait"),
  ];
  const figures = [
    session.verified ? "Delivery verified" : "Delivery not verified",
    count(session.rules, "rule"),
    count(session.tokens, "token"),
    count(session.late_loads, "late load"),
    count(session.compactions, "compaction"),
  ];
  const eventLine = (event) => line(event.filter(Boolean).join(" · "), "quiet event");
  return [
    element("h2", {}, `Session ${session.name}`),
    line(`${session.consumer} · ${session.session} · ${session.at}`, "quiet"),
    line(figures.join(" · ")),
    line(`Cost: ${costs.join(" · ")}`),
    session.rules ? "" : line("No rule reached this session.", "notice"),
    ...tasksOf(session).map((task) => taskDetails(session, task)),
    section("Events", session.events, eventLine),
  ];
}

// A load that states no task, or the same one, belongs to the task before it.
function tasksOf(session) {
  const tasks = [];
  for (const load of session.loads) {
    const last = tasks.at(-1);
    const isNew = load.kind === "prompt" || (load.task && load.task !== last?.task);
    if (isNew || !last) tasks.push({ ...load, loads: [] });
    tasks.at(-1).loads.push(load);
  }
  return tasks;
}

function taskDetails(session, task) {
  const withReason = (entry) => {
    const isUsed = session.used.has(entry.rule);
    const note = `${entry.rule.id} · ${reasonOf(entry)}${isUsed ? " · used" : ""}`;
    return ruleButton(entry.rule, note, isUsed ? "used" : "loaded");
  };
  const loads = task.loads.map((load) => {
    const whose = load.subagent ? ` · subagent ${load.subagent}` : "";
    const title = `${OCCASIONS[load.kind]}${whose} · proof: ${load.proof}`;
    return section(title, entriesOf(load), withReason);
  });
  const heading = task.intent || (task.task ? "A task" : "Before the first task");
  return element(
    "div",
    { className: "task" },
    element("strong", {}, heading),
    task.target ? line(`Target: ${task.target}`) : "",
    ...loads,
  );
}

function fillOverview() {
  const idle = rules.filter((rule) => rule.state === "loaded");
  idle.sort((one, other) => other.tokens - one.tokens);
  const withCost = (rule) => {
    const cost = `${rule.id} · ${count(rule.tokens, "token")} in ${count(rule.loads, "load")}`;
    // An obeyed prohibition leaves no trace, so this is no advice to cut it.
    return ruleButton(rule, rule.allTags.includes("required") ? `${cost} · required` : cost);
  };
  byId("costly").append(section("Cost most, with no sign of use", idle, withCost, MOST_RANKED));

  const broken = rules.filter((rule) => rule.broken);
  broken.sort((one, other) => other.broken - one.broken);
  const withOutcomes = (rule) => ruleButton(rule, `${rule.id} · ${outcomesOf(rule)}`);
  byId("broken").append(section("Broken most", broken, withOutcomes, MOST_RANKED));

  byId("suggestions").append(section("What to change", suggestions, card, MOST_RANKED));
}

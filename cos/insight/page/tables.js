// The table of all rules and that of all sessions. Each sorts by any column, and filters.

const FIRST_ROWS = 100;

const RULE_TABLE = {
  noun: "rule",
  rows: everyRule,
  first: (rule) => ruleButton(rule, [rule.id, ...rule.allTags].join(" · ")),
  columns: {
    rule: (rule) => rule.id,
    tokens: (rule) => rule.tokens,
    loads: (rule) => rule.loads,
    uses: (rule) => rule.uses,
    broken: (rule) => rule.broken,
    waived: (rule) => rule.waived,
    bytes: (rule) => rule.bytes,
  },
  order: "tokens",
  matching: (typed, rows) => rulesFor(typed, rows),
  filters: {
    "all rules": () => true,
    "loaded, no sign of use": (rule) => rule.state === "loaded",
    used: (rule) => rule.state === "used",
    [data.never]: (rule) => !rule.loads,
    broken: (rule) => rule.broken,
    ...Object.fromEntries(TAGS.map((tag) => [`[${tag}]`, (rule) => rule.allTags.includes(tag)])),
  },
};

const SESSION_TABLE = {
  noun: "session",
  rows: sessions,
  first: (session) => sessionButton(session, `${session.consumer} · ${session.name}`),
  columns: {
    session: (session) => session.number,
    rules: (session) => session.rules,
    tokens: (session) => session.tokens,
    verified: (session) => (session.verified ? "yes" : "no"),
    denials: (session) => session.denials,
    violations: (session) => session.violations,
  },
  order: "session",
  matching: sessionsWith,
  filters: {
    "all sessions": () => true,
    "not verified": (session) => !session.verified,
    "with denials": (session) => session.denials,
    "with violations": (session) => session.violations,
  },
};

function sessionsWith(typed, rows) {
  const words = typed.toLowerCase().trim().split(/\s+/);
  return rows.filter((session) => {
    const tasks = session.loads.flatMap((load) => [load.intent, load.target]);
    const text = [session.session, session.name, session.consumer, ...tasks].join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  });
}

function compare(one, other) {
  return typeof one === "string" ? one.localeCompare(other) : one - other;
}

function rowOf(table, row) {
  const values = Object.values(table.columns).slice(1);
  const cells = values.map((value) => element("td", {}, value(row).toLocaleString("en")));
  return element("tr", {}, element("th", { scope: "row" }, table.first(row)), ...cells);
}

function mountTable(view, table) {
  const sorting = { column: table.order, direction: -1 };
  const label = `Filter the ${table.noun}s`;
  const words = element("input", { type: "search", placeholder: label, ariaLabel: label });
  const options = Object.keys(table.filters).map((name) => new Option(name));
  const kind = element("select", { ariaLabel: `Which ${table.noun}s` }, ...options);
  const total = element("span", { className: "quiet total" });
  const body = element("tbody", {});
  const foot = element("div", {});

  const headings = Object.keys(table.columns).map((column) => {
    const sort = () => {
      sorting.direction = column === sorting.column ? -sorting.direction : firstDirection(column);
      sorting.column = column;
      fill();
    };
    return element("th", { scope: "col" }, button("sort", sort, column));
  });

  // Texts start at A, and figures with the largest.
  function firstDirection(column) {
    const example = table.rows.length && table.columns[column](table.rows[0]);
    return typeof example === "string" ? 1 : -1;
  }

  function fill() {
    let rows = table.rows.filter(table.filters[kind.value]);
    if (words.value.trim()) rows = table.matching(words.value, rows);
    const value = table.columns[sorting.column];
    rows.sort((one, other) => sorting.direction * compare(value(one), value(other)));
    const order = sorting.direction > 0 ? "ascending" : "descending";
    for (const heading of headings) {
      heading.ariaSort = heading.textContent === sorting.column ? order : null;
    }
    total.textContent = count(rows.length, table.noun);
    body.replaceChildren();
    foot.replaceChildren(withMore(body, rows, (row) => rowOf(table, row), FIRST_ROWS));
  }

  words.addEventListener("input", fill);
  kind.addEventListener("change", fill);
  const head = element("thead", {}, element("tr", {}, ...headings));
  const controls = element("div", { className: "controls" }, words, kind, total);
  view.append(controls, element("table", {}, head, body), foot);
  fill();
}

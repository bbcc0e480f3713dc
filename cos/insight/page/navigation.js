// What is shown stands in the page's address, so that Back, Forward and a reload all work.

const VIEWS = ["graph", "rules", "sessions"];
const TABLES = { rules: RULE_TABLE, sessions: SESSION_TABLE };

const pane = document.querySelector("aside");

function here() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1) || data.opening));
}

// The view stays, unless `place` names another.
function go(place) {
  visit({ view: here().view ?? "graph", ...place });
  // On a narrow screen the details lie further down, and the keyboard has to get there too.
  pane.focus({ preventScroll: true });
  pane.scrollIntoView({ block: "nearest" });
  if (pane.getBoundingClientRect().top < 0 || pane.offsetLeft === 0) pane.scrollIntoView();
}

function visit(place) {
  const address = `#${new URLSearchParams(place)}`;
  if (address !== location.hash) history.pushState(null, "", address);
  show();
}

function show() {
  const place = here();
  showView(VIEWS.includes(place.view) ? place.view : "graph");
  const rule = rulesById.get(place.rule);
  const session = sessions.find((one) => String(one.number) === place.session);
  const suggestion = suggestions[place.suggestion];
  if (suggestion) {
    const ends = [suggestion.source, suggestion.target].filter(Boolean);
    present(ruleDetails(suggestion.source));
    light(ends, ends);
  } else if (rule) {
    present(ruleDetails(rule));
    light(closureOf([rule, ...alwaysRules]), [rule]);
  } else if (session) {
    const entries = session.loads.flatMap(entriesOf);
    const roots = entries.filter((entry) => entry.via === "root");
    const ruleOf = (entry) => entry.rule;
    present(sessionDetails(session));
    light(entries.map(ruleOf), roots.map(ruleOf), session.used);
  } else {
    present([]);
    light(null, []);
  }
}

function showView(chosenView) {
  for (const name of VIEWS) {
    const view = byId(`view-${name}`);
    view.hidden = name !== chosenView;
    byId(`to-${name}`).ariaPressed = String(name === chosenView);
    if (!view.hidden && !view.children.length) mountTable(view, TABLES[name]);
  }
}

// Without children, the overview returns.
function present(children) {
  byId("detail").replaceChildren(...children);
  byId("overview").hidden = children.length > 0;
  pane.scrollTop = 0;
}

function reset() {
  search.value = "";
  fillOutline();
  visit({ view: here().view ?? "graph" });
}

for (const view of VIEWS) {
  byId(`to-${view}`).addEventListener("click", () => visit({ ...here(), view }));
}
byId("reset").addEventListener("click", reset);
byId("skip").addEventListener("click", () => pane.focus());
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") reset();
  if (event.key === "/" && event.target.tagName !== "INPUT") {
    event.preventDefault();
    search.focus();
  }
});
cy.on("tap", "node", (event) => {
  const part = event.target.scratch("part");
  if (part.kind === "rule") {
    go({ rule: part.id });
  } else {
    part.open = !part.open;
    draw([part]);
  }
});
addEventListener("popstate", show);

fillOverview();
fillOutline();
show();

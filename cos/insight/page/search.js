// The search, and the list of all rules that stands in its place while nothing is typed.

const MOST_FOUND = 60;

const search = byId("search");
const outline = byId("outline");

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

// The rule with that very id comes first, then those of that file, then those whose id or title
// has all the words, and last those that need their text for it.
function rulesFor(typed, among = everyRule) {
  const query = typed.toLowerCase().trim();
  const id = query.replace(/^[`([#]+|[`)\]]+$/g, "");
  const named = rulesById.get(id) ?? rulesById.get(data.renamed[id]);
  const words = id.split(/\s+/);
  const hasAll = (text) => words.every((word) => text.includes(word));
  const ranks = [[], [], [], []];
  for (const rule of among) {
    // Made on the first search, and kept for the next key.
    rule.searchPath ??= `/${rule.path.toLowerCase()}`;
    rule.searchName ??= `${rule.id} ${rule.label.toLowerCase()}`;
    rule.searchText ??= `${rule.searchName} ${rule.searchPath} ${rule.text.toLowerCase()}`;
    if (rule === named) {
      ranks[0].push(rule);
    } else if (isTheFile(rule.searchPath, query)) {
      ranks[1].push(rule);
    } else if (hasAll(rule.searchName)) {
      ranks[2].push(rule);
    } else if (hasAll(rule.searchText)) {
      ranks[3].push(rule);
    }
  }
  return ranks.flat();
}

function isTheFile(path, query) {
  const name = `/${query.replace(/^\.?\/|:\d+$/g, "")}`;
  if (query.startsWith("/") && name.endsWith(path)) return true; // A whole path, from an editor.
  return ["", ".md", ".rules.md"].some((ending) => path.endsWith(name + ending));
}

function fillOutline() {
  if (!search.value.trim()) {
    outline.replaceChildren(...root.parts.map(branch));
    return;
  }
  const found = rulesFor(search.value);
  const withId = (rule) => ruleButton(rule, rule.id);
  const results = section(count(found.length, "rule"), found, withId, MOST_FOUND);
  outline.replaceChildren(results || line("No rule matches.", "quiet"));
}

search.addEventListener("input", fillOutline);
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // The focus moves on, and the key must not follow it.
  outline.querySelector(".item")?.click();
});

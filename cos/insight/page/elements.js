// Making elements. Whatever came from a rule or a session is only ever set as text, never as HTML.

const AT_A_TIME = 200; // Thousands of elements at once would make the page slow.

function byId(id) {
  return document.getElementById(id);
}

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

// Puts the first items into `holder`, and returns a button that adds further ones.
function withMore(holder, items, render, first) {
  let shown = 0;
  const add = (number) => {
    const made = items.slice(shown, shown + number).map((item) => render(item));
    holder.append(...made);
    shown += made.length;
    more.textContent = `and ${(items.length - shown).toLocaleString("en")} more`;
    more.hidden = shown === items.length;
    return made[0];
  };
  const more = button("more", () => {
    const next = add(AT_A_TIME);
    (next.querySelector("button") ?? next).focus();
  });
  add(first);
  return more;
}

// A heading and its items; nothing if there are none.
function section(title, items, render, first = 12) {
  if (!items.length) return "";
  const holder = element("div", {});
  const more = withMore(holder, items, render, first);
  return element("section", {}, element("h3", {}, title), holder, more);
}

function ruleButton(rule, note = "", state = rule.state) {
  const dot = element("i", { className: state });
  const made = button("item", () => go({ rule: rule.id }), dot, rule.label);
  made.title = rule.id;
  if (note) made.append(element("small", {}, note));
  return made;
}

function sessionButton(session, note = "") {
  const name = `${shortTime(session.at)} ${session.intent || session.name}`;
  const made = button("item", () => go({ session: session.number }), name);
  if (note) made.append(element("small", {}, note));
  return made;
}

// Such as 01-31 14:05, in UTC as the commands give it.
function shortTime(at) {
  return at.slice(5, 16).replace("T", " ");
}

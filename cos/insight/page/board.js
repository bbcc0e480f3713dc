// While `cos site --watch` runs, the page loads itself again, and the reader keeps their place.

const { written, interval } = JSON.parse(document.getElementById("data").textContent);
const PLACE = `place in ${location.pathname}`;
const PATIENCE = 15; // Seconds without a new page, after which nobody is writing one.
const PAUSE_FOR_THE_READER = 1500; // Milliseconds after a scroll, a click or a key.
let touched = 0;

// Agents come and go above the reader, so the place is a part of the page and not a height.
function savePlace() {
  const parts = [...document.querySelectorAll("article, section[id]")];
  const first = parts.find((part) => part.getBoundingClientRect().bottom > 0);
  const place = {
    open: [...document.querySelectorAll("details[open]")].map((one) => one.id),
    focus: document.activeElement.id,
    scrolled: scrollY,
    part: first?.id,
    top: first?.getBoundingClientRect().top,
  };
  sessionStorage.setItem(PLACE, JSON.stringify(place));
}

function restorePlace() {
  const place = JSON.parse(sessionStorage.getItem(PLACE));
  if (!place) return;
  for (const id of place.open) document.getElementById(id)?.setAttribute("open", "");
  document.getElementById(place.focus)?.focus({ preventScroll: true });
  const part = place.scrolled && document.getElementById(place.part);
  if (part) {
    scrollBy(0, part.getBoundingClientRect().top - place.top);
  } else {
    scrollTo(0, place.scrolled);
  }
}

function refresh() {
  const isBusy = Date.now() - touched < PAUSE_FOR_THE_READER || !getSelection().isCollapsed;
  if (!isBusy) location.reload();
}

for (const summary of document.querySelectorAll("summary")) {
  summary.id = `${summary.parentElement.id} summary`;
}
for (const button of document.querySelectorAll(".command button")) {
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  });
}
for (const kind of ["wheel", "touchmove", "pointerdown", "keydown"]) {
  addEventListener(kind, () => {
    touched = Date.now();
  });
}
history.scrollRestoration = "manual";
addEventListener("pagehide", savePlace);
if (interval) {
  document.getElementById("stale").hidden = Date.now() / 1000 - written < PATIENCE;
  setInterval(refresh, interval * 1000);
}
restorePlace();

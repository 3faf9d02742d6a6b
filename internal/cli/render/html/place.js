"use strict";
// Text from the target reaches the page only as text nodes and attribute values.
const byId = id => document.getElementById(id);

function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

// The reader's place is in the address, as in #level=0.2&find=cart&at=classes, so that Back, a reload and a link all keep it.
let place = new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
const watchers = [];

function watchPlace(show) {
  watchers.push(show);
  show(true);
}

function addressOf(changes) {
  const next = new URLSearchParams(place);
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  return "#" + next;
}

function arrive() {
  const hash = location.hash.slice(1);
  // A plain link to a section keeps the rest of the place.
  if (byId(hash)) history.replaceState(null, "", addressOf({at: hash}));
  place = new URLSearchParams(location.hash.slice(1));
  for (const show of watchers) show(false);
  if (byId(hash)) byId(hash).scrollIntoView();
}

function go(changes, how = "pushState") {
  history[how](null, "", addressOf(changes));
  arrive();
}

addEventListener("popstate", arrive);
addEventListener("DOMContentLoaded", () => {
  // After a reload or Back the browser itself knows how far down the reader was.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") byId(place.get("at"))?.scrollIntoView();
});

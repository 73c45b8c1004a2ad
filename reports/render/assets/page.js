"use strict";

function setUpTheme() {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const followSystem = () => { root.dataset.theme = prefersDark.matches ? "dark" : "light"; };
  followSystem();
  prefersDark.addEventListener("change", followSystem);
  document.getElementById("theme")?.addEventListener("click", () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
  });
}

// Where the browser withholds the clipboard, the command is left selected for the user to copy.
async function copyCommand(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
}

// A finding may lie folded within another. Returns it if it had to be unfolded. The browser does the scrolling where it
// can, since a scroll before it follows a link would become the place that Back returns to.
function unfold(hash) {
  const finding = hash.startsWith("#finding-") ? document.getElementById(hash.slice(1)) : null;
  const wasFolded = finding?.closest("details:not([open])");
  for (let details = finding; details; details = details.parentElement.closest("details")) details.open = true;
  return wasFolded && finding;
}

function setUpLinks() {
  addEventListener("load", () => unfold(location.hash)?.scrollIntoView());
  addEventListener("hashchange", () => unfold(location.hash)?.scrollIntoView());
}

function setUpClicks() {
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".copy")) copyCommand(target);
    if (target.matches('a[href^="#finding-"]')) unfold(target.hash);
  });
}

function setUpPrinting() {
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const details of folded) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of folded) details.open = false;
  });
}

setUpTheme();
setUpLinks();
setUpClicks();
setUpPrinting();

// What every page has: the list of parts, the way onward, the theme and the link to share.

import { all, one } from "./dom.js";

const links = all(document, "nav a", HTMLAnchorElement);
const plain = (/** @type {string} */ path) => path.toLowerCase().replace(/\/(index\.html)?$/, "");
const here = links.findIndex((link) => plain(link.pathname) === plain(location.pathname));
if (here >= 0) {
  links[here].setAttribute("aria-current", "page");
  const nav = one(document, "nav");
  nav.scrollLeft = links[here].offsetLeft - (nav.clientWidth - links[here].clientWidth) / 2;
}
if (here >= 0 && here + 1 < links.length) {
  const onward = one(document, "#onward", HTMLAnchorElement);
  onward.href = links[here + 1].href;
  onward.textContent = `Next: ${links[here + 1].lastChild?.textContent?.trim()} →`;
  onward.hidden = false;
}

// The address's fragment holds settings, so the skip link must not replace it.
one(document, ".skip").addEventListener("click", (event) => {
  event.preventDefault();
  one(document, "main").focus();
});

const theme = one(document, "#theme");
const { style } = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (style.colorScheme ? style.colorScheme === "dark" : system.matches);
const showTheme = () => theme.setAttribute("aria-pressed", String(isDark()));
showTheme();
system.addEventListener("change", showTheme);
theme.addEventListener("click", () => {
  style.colorScheme = isDark() ? "light" : "dark";
  showTheme();
  try {
    localStorage.setItem("theme", style.colorScheme);
  } catch {
    // The choice then lasts for this page only.
  }
});

const share = one(document, "#share");
share.addEventListener("click", async () => {
  dispatchEvent(new Event("share"));
  // A site that is not served over HTTPS has no clipboard.
  share.textContent = await (async () => navigator.clipboard.writeText(location.href))().then(
    () => "Copied",
    () => "Copy the address",
  );
  setTimeout(() => {
    share.textContent = "Copy link";
  }, 2000);
});

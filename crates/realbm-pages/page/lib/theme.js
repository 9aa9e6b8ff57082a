// A classic script, so that the chosen theme is in place before the first paint.
try {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
} catch {
  // Without storage the system's theme applies.
}

// Scores to and from a progress file.

import { attempt, call } from "../lib/api.js";
import { html, one, onPress, show } from "../lib/dom.js";
import { showMastery } from "./mastery.js";

const MOST_BYTES = 200_000;

/** @param {HTMLElement} panel */
export function mountTransfer(panel) {
  const save = async () => {
    const text = `${JSON.stringify(await call("quiz/export", {}), null, 2)}\n`;
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    html("a", { href, download: "realbm-progress.json" }).click();
  };
  onPress(panel, "export", () => attempt(panel, save));

  const picker = one(panel, "[type=file]", HTMLInputElement);
  const load = async (/** @type {File} */ file) => {
    show(panel, { imported: "" });
    if (file.size > MOST_BYTES) throw new Error("that file is too large to be a progress file");
    showMastery(panel, await call("quiz/import", { text: await file.text() }));
    show(panel, { imported: `The scores of ${file.name} are added to yours.` });
  };
  onPress(panel, "import", () => picker.click());
  picker.addEventListener("change", async () => {
    const file = picker.files?.[0];
    if (file) await attempt(panel, () => load(file));
    // Or the same file could not be chosen again.
    picker.value = "";
  });
}

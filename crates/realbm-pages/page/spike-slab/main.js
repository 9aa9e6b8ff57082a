import { one } from "../lib/dom.js";
import { Settings } from "../lib/settings.js";
import { mountBowl } from "./bowl.js";
import { mountSpikeSlab } from "./figure.js";
import { mountSlabs } from "./slabs.js";

const settings = Settings.ofPage();
const drawSlabs = mountSlabs(one(document, "#slabs"), settings);
const drawBowl = mountBowl(one(document, "#bowl"), settings);
mountSpikeSlab(one(document, "#spike-slab"), settings, (picture) => {
  drawSlabs(picture);
  drawBowl(picture);
});

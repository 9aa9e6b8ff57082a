import { one } from "../lib/dom.js";
import { Settings } from "../lib/settings.js";
import { mountPatches } from "./patches.js";
import { mountPoints } from "./points.js";

const settings = Settings.ofPage();
mountPoints(one(document, "#points"), settings);
mountPatches(one(document, "#patches"), settings);

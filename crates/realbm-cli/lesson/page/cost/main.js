import { one } from "../lib/dom.js";
import { Settings } from "../lib/settings.js";
import { mountCost } from "./figure.js";
import { mountMeasurement } from "./measure.js";

mountMeasurement(
  one(document, "#measure"),
  one(document, "#results"),
  mountCost(one(document, "#cost"), Settings.ofPage()),
);
